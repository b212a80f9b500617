"""Clipping and pooling of the filters' responses, strip by strip."""

import numpy as np

from skfacesel.image.htl3._filtering import Filters
from skfacesel.image.htl3._model import Layer
from skfacesel.image.htl3._plan import Array, Plan, windows

# Between these, a tenth power is a normal float32: denormal ones are inexact and slow.
_LEAST_BASE, _GREATEST_BASE = 2.0**-12.5, 2.0**12.6


def filter_and_pool(plan: Plan, x: Array, filters: Filters, layer: Layer, n_rows: int) -> Array:
    """Plan ``n_rows`` rows of pooled responses to x, which must hold whole tiles.

    Both arrays have the axes (image, row, column, channel). The last columns of the result, whose
    windows reach past the responses, are finite but mean nothing.
    """
    size, stride, n_filters = layer.pool_size, layer.pool_stride, layer.n_filters
    strip_height, n_phases = filters.tile
    height, width = (side - layer.filter_size + 1 for side in x.shape[1:3])
    n_tiles, n_strips = width // n_phases, height // strip_height
    planes = len(x), n_phases // stride  # one for each image and each phase that pooling leaves

    # The last windows of a strip read a few cells past its end.
    cells = plan.scratch("strip", strip_height * width + size, n_filters)
    plan.add(np.copyto, cells[-size:], 0)
    strip = cells[:-size].reshape(n_phases, strip_height, n_tiles, n_filters)
    across = plan.scratch("across", *planes, n_strips, strip_height * n_tiles, n_filters)
    activation = _Activation(plan, layer, x, strip)
    for image, number in filters.fill(plan, x, strip):
        activation.clip_and_raise(image)
        _sum_across(plan, cells, size, stride, across[image, :, number])

    down = plan.scratch("slots", *planes, n_rows, n_tiles * n_filters)
    sum_down(plan, across.reshape(*planes, height, -1), size, stride, down)
    activation.take_root(down)
    pooled = np.moveaxis(down.reshape(*planes, n_rows, n_tiles, n_filters), 1, 3)
    if n_phases > stride:
        by_phase, pooled = pooled, plan.scratch("across", *pooled.shape)
        plan.add(np.copyto, pooled, by_phase)
    return pooled.reshape(len(x), n_rows, -1, n_filters)


def _sum_across(plan: Plan, cells: Array, size: int, stride: int, out: Array) -> None:
    """Plan the sums of ``size`` columns of a strip, which is overwritten, for each phase of out."""
    n_phases, n_cells = len(out) * stride, out.shape[1]

    def column(index: int) -> Array:
        tile, phase = divmod(index, n_phases)
        return cells[phase * n_cells + tile :][:n_cells]

    # Windows share runs of `stride` columns, so each run is summed once, into its last column.
    for index in range(n_phases):
        if (last := index - index % stride + stride - 1) != index:
            plan.add(np.add, column(last), column(index), column(last))
    offsets = [*range(stride - 1, size, stride), *range(size - size % stride, size)]
    for phase, target in enumerate(out):
        total, *terms = (column(phase * stride + offset) for offset in offsets)
        for term in terms or [np.zeros((), np.float32)]:
            plan.add(np.add, total, term, target)
            total = target


def sum_down(plan: Plan, x: Array, size: int, stride: int, out: Array) -> None:
    """Plan each row ``out[..., i, :]`` as the sum of ``size`` rows of x from row ``i * stride``."""
    rows = windows(x, size, stride)[..., : out.shape[-2], :, :]
    plan.add(np.matmul, np.ones(size, x.dtype), rows, out)


class _Activation:
    """Plans what comes before and after the sums: clipping, the pooling's power, and its root."""

    def __init__(self, plan: Plan, layer: Layer, x: Array, strip: Array) -> None:
        self.plan, self.order = plan, layer.pool_order
        self.rows = strip.reshape(strip.shape[1], -1)
        limits = [(np.maximum, layer.clip_min), (np.minimum, layer.clip_max)]
        self.clips = [(clip, self._row(limit)) for clip, limit in limits if limit is not None]
        if self.order == 10:
            self.scales, self.units = np.empty((2, len(x)), np.float32)
            self.least_square = self._row(_LEAST_BASE**2)
            plan.add(_find_scales, x, layer, self.scales, self.units)

    def _row(self, value: float) -> Array:
        # numpy compares with a row several times faster than with a scalar.
        return np.full(self.rows.shape[1], value, np.float32)

    def clip_and_raise(self, image: int) -> None:
        add, rows = self.plan.add, self.rows
        for clip, limit in self.clips:
            add(clip, rows, limit, out=rows)
        if self.order == 2:
            add(np.square, rows, rows)
        elif self.order == 10:
            eighth = self.plan.scratch("products", *rows.shape)
            add(np.multiply, rows, self.scales[image, ...], rows)
            add(np.square, rows, rows)
            add(np.maximum, rows, self.least_square, out=rows)
            add(np.square, rows, eighth)
            add(np.square, eighth, eighth)
            add(np.multiply, rows, eighth, rows)

    def take_root(self, sums: Array) -> None:
        add = self.plan.add
        if self.order == 2:
            add(np.sqrt, sums, sums)
        elif self.order == 10:
            # Unlike power, log and exp are vectorised on every processor.
            add(np.log, sums, sums)
            add(np.multiply, sums, 0.1, sums)
            add(np.exp, sums, sums)
            add(np.multiply, sums, self.units[:, None, None, None], sums)


def _find_scales(x: Array, layer: Layer, scales: Array, units: Array) -> None:
    """Find each image's largest factor at which no sum of powers overflows, and its inverse."""
    # No response to a filter of unit length exceeds the length of its patch.
    bounds = layer.filter_size * np.sqrt(np.vecdot(x, x).max(axis=(1, 2)))
    units[...] = bounds * layer.pool_size**0.2 / _GREATEST_BASE
    scales[...] = 1 / np.where(units > 0, units, 1)
