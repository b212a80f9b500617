"""Clipping, pooling and normalisation of arrays of shape (height, width, channel)."""

import numpy as np

from skfacesel.image.htl3._arrays import Array, scratch, sum_windows, window_products
from skfacesel.image.htl3._filtering import Filters
from skfacesel.image.htl3._model import Layer, Normalization

_EPSILON = 1e-4
# Between these, a tenth power is a normal float32: denormal ones are inexact and slow.
_LEAST_BASE, _GREATEST_BASE = 2.0**-12.5, 2.0**12.7


def normalize(x: Array, spec: Normalization, out: Array) -> Array:
    """Write the normalised x to ``out``, which is ``spec.size - 1`` smaller on both axes."""
    size, half = spec.size, spec.size // 2
    centre = x[half : half + out.shape[0], half : half + out.shape[1]]
    energy = _sum_boxes(np.vecdot(x, x) if x.shape[2] > 1 else np.square(x[..., 0]), size)
    if spec.remove_mean:
        total = _sum_boxes(np.einsum("ijk->ij", x), size)
        mean = total / (size * size * x.shape[2])
        np.maximum(energy - total * mean, 0, out=energy)
        centre = np.subtract(centre, mean[..., None], out=out)
    length = np.sqrt(energy, out=energy)
    length += _EPSILON
    np.putmask(length, length < (spec.threshold + _EPSILON) / spec.stretch, 1 / spec.stretch)
    return np.multiply(centre, np.reciprocal(length, out=length)[..., None], out=out)


def _sum_boxes(plane: Array, size: int) -> Array:
    height, width = (side - size + 1 for side in plane.shape)
    # Each pass sums down the columns of a transposed view, so two passes end upright.
    across = sum_windows(plane.T, np.empty((width, len(plane)), plane.dtype), size)
    return sum_windows(across.T, np.empty((height, width), plane.dtype), size)


def filter_and_pool(x: Array, filters: Filters, layer: Layer, out: Array) -> Array:
    """Write the pooled responses to a group of images to ``out``; x must hold whole tiles."""
    n_images, n_rows, n_columns, n_filters = out.shape
    height, width = (side - layer.filter_size + 1 for side in x.shape[1:3])
    strip_height = filters.tile[0]
    strip = scratch("strip", strip_height, width, n_filters)
    across = scratch("across", n_images, height, n_columns, n_filters)
    products = window_products(strip, across, layer.pool_size, layer.pool_stride)
    activation = _Activation(layer, x, strip)
    for image, top in filters.fill(strip, x):
        activation.apply(image)
        for band, columns, sums in products:
            np.matmul(band, columns, sums[image, top : top + strip_height])
    down = out.reshape(n_images, n_rows, -1)
    sum_windows(across.reshape(n_images, height, -1), down, layer.pool_size, layer.pool_stride)
    return activation.take_root(out)


class _Activation:
    """Clips a strip in place and raises it to the pooling order, and takes the sums' root."""

    def __init__(self, layer: Layer, x: Array, strip: Array) -> None:
        self.order = layer.pool_order
        self.rows = strip.reshape(len(strip), -1)
        # numpy compares with a row several times faster than with a scalar.
        limits = [(np.maximum, layer.clip_min), (np.minimum, layer.clip_max)]
        self.clips = [(clip, self._row(limit)) for clip, limit in limits if limit is not None]
        if self.order == 10:
            # No response to a filter of unit length exceeds the length of its patch.
            bounds = layer.filter_size * np.sqrt(np.vecdot(x, x).max(axis=(1, 2)))
            self.units = bounds * layer.pool_size**0.2 / _GREATEST_BASE
            self.least_square = self._row(_LEAST_BASE**2)
            self.spare = scratch("spare", *self.rows.shape)

    def _row(self, value: float) -> Array:
        return np.full(self.rows.shape[1], value, np.float32)

    def apply(self, image: int) -> None:
        rows = self.rows
        for clip, limit in self.clips:
            clip(rows, limit, out=rows)
        if self.order == 2:
            np.square(rows, out=rows)
        elif self.order == 10:
            rows *= 1 / (self.units[image] or 1)
            np.maximum(np.square(rows, out=rows), self.least_square, out=rows)
            rows *= np.square(np.square(rows, out=self.spare), out=self.spare)

    def take_root(self, sums: Array) -> Array:
        if self.order == 2:
            np.sqrt(sums, out=sums)
        elif self.order == 10:
            # Unlike power, log and exp are vectorised on every processor.
            np.exp(np.multiply(np.log(sums, out=sums), 0.1, out=sums), out=sums)
            sums *= self.units[:, None, None, None]
        return sums
