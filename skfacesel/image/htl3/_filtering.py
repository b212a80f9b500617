"""Correlation with a bank of filters, delivered in strips of rows that stay in the cache.

A strip has the axes (phase, row, tile, filter), and holds column ``tile * n_phases + phase`` at
``[phase, :, tile]``. In that order every matrix product is wide and every sum is contiguous.
"""

import math
from collections.abc import Iterator
from functools import lru_cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from skfacesel.image.htl3._plan import Array, Plan, windows

# Winograd's evaluation points, besides infinity, placed to minimise the variance of the rounding
# error. Each further point would multiply that error, and 1e-4 of the largest feature is allowed.
_POINTS = (0, 0.44, -0.44, 1.2, -1.2, 2.25, -2.25, 0.83, -0.83)
# Higher strips leave the cache; lower ones take more calls, and threads collide on the GIL.
_STRIP_HEIGHT = 8
# Larger tiles save few products, at the price of more padding and more weights.
_TILE_SIDE = 6
# BLAS repacks the weights for every product, which takes about this many tiles to pay off.
_TILES_PER_PRODUCT = 100


class DirectFilters:
    """Multiplies patches by filters of zero mean, which is fastest on few channels.

    Each patch's first value is subtracted from it, so that a flat patch gives exactly zero instead
    of a rounding error for later layers to amplify.
    """

    def __init__(self, bank: Array, n_phases: int) -> None:
        self.size = bank.shape[1]
        self.tile = (_STRIP_HEIGHT, n_phases)
        self.weights = bank.T.reshape(-1, len(bank))[1:].astype(np.float32, "C")

    def group_size(self, n_tiles: int) -> int:
        """Return how many images to filter at once."""
        return 1

    def fill(self, plan: Plan, x: Array, strip: Array) -> Iterator[tuple[int, ...]]:
        """Plan each strip of the responses to x in turn, and yield its image and number."""
        n_phases, height, n_tiles, n_filters = strip.shape
        columns = windows(x, self.size + n_phases - 1, n_phases).transpose(0, 4, 3, 1, 2)
        bands = np.moveaxis(windows(columns, self.size + height - 1, height), 3, 1)
        # Gathering scattered values is slow, so the patches are made from a few gathered planes.
        planes = plan.scratch("products", *bands.shape[2:])  # channel, phase, row, tile
        runs = sliding_window_view(planes, (n_phases, height, n_tiles), axis=(1, 2, 3))
        patches = plan.scratch("tiles", *runs.shape)
        patch_rows = patches.reshape(len(self.weights) + 1, -1)[1:].T
        for index in np.ndindex(bands.shape[:2]):
            plan.add(np.copyto, planes, bands[index])
            plan.add(np.subtract, runs, runs[0, 0, 0], patches)
            plan.add(np.matmul, patch_rows, self.weights, strip.reshape(-1, n_filters))
            yield index


class WinogradFilters:
    """Multiplies tiles and filters as polynomials, at a few points (Lavin and Gray 2016).

    With 5 x 5 filters, a tile of 6 x 6 responses takes 100 products instead of 900.
    """

    def __init__(self, bank: Array, side: int) -> None:
        n_filters, size, _, n_channels = bank.shape
        n_points = side + size - 1
        self.tile = (side, side)
        # Rounding restores the exact zeros, whose noise would lead to slow denormal products.
        inverse = np.linalg.inv(_powers(n_points, n_points)).round(12)
        self.forward = inverse.T.astype(np.float32, "C")
        self.backward = _powers(n_points, side).T.astype(np.float32, "C")
        at_points = _powers(n_points, size)
        taps = bank.transpose(2, 1, 3, 0).reshape(size, size, -1)
        self.weights = np.empty((n_points, n_points, n_channels, n_filters), np.float32)
        for weights, powers in zip(self.weights, at_points, strict=True):
            weights[...] = (at_points @ np.tensordot(powers, taps, 1)).reshape(weights.shape)

    def group_size(self, n_tiles: int) -> int:
        """Return how many images to filter at once."""
        return max(1, _TILES_PER_PRODUCT // n_tiles)

    def fill(self, plan: Plan, x: Array, strip: Array) -> Iterator[tuple[int, ...]]:
        """Plan each strip of the responses to x in turn, and yield its image and number."""
        side, n_points = self.backward.shape
        columns = windows(x, n_points, side)  # image, row, tile, phase, channel
        n_strips = (x.shape[1] - n_points) // side + 1
        n_bands = max(1, round(n_strips * strip.shape[2] / _TILES_PER_PRODUCT))
        per_band, phases = math.ceil(n_strips / n_bands), strip.reshape(side, -1)
        for first in range(0, n_strips, per_band):
            band = columns[:, first * side : (first + per_band - 1) * side + n_points]
            values = self._multiply(plan, band)
            for image, number in np.ndindex(values.shape[1:3]):
                plan.add(np.matmul, self.backward, values[:, image, number], phases)
                yield image, first + number

    def _multiply(self, plan: Plan, band: Array) -> Array:
        """Plan the responses at each horizontal point: (point, image, strip, the strip's rest)."""
        side, n_points = self.backward.shape
        n_images, n_rows, n_tiles, _, n_channels = band.shape
        n_strips, n_filters = (n_rows - n_points) // side + 1, self.weights.shape[-1]
        n_in = n_images * n_rows * n_tiles * n_channels
        n_out = n_images * n_strips * side * n_tiles * n_filters

        # The result for each point replaces its input, which is then still in the cache.
        slots = plan.scratch("slots", n_points, max(n_in, n_out))
        inputs = slots[:, :n_in].reshape(n_points, n_images, n_rows, -1)
        outputs = slots[:, :n_out].reshape(n_points, n_images, n_strips, side, -1)

        # Transform across. Then, one point at a time: transform down, multiply, and back down.
        by_tile = np.moveaxis(inputs.reshape(n_points, *band.shape[:3], n_channels), 0, 3)
        plan.add(np.matmul, self.forward, band, by_tile)
        tiles = plan.scratch("tiles", n_points, n_images * n_strips * n_tiles, n_channels)
        products = plan.scratch("products", *tiles.shape[:2], n_filters)
        tiles_by_strip, products_by_strip = (
            np.moveaxis(array.reshape(n_points, n_images, n_strips, -1), 0, 2)
            for array in (tiles, products)
        )
        for point, rows in enumerate(windows(inputs, n_points, side)):
            plan.add(np.matmul, self.forward, rows, tiles_by_strip)
            plan.add(np.matmul, tiles, self.weights[point], products)
            plan.add(np.matmul, self.backward, products_by_strip, outputs[point])
        return outputs.reshape(n_points, n_images, n_strips, -1)


Filters = DirectFilters | WinogradFilters


def _powers(n_points: int, n_terms: int) -> Array:
    """Return the matrix that evaluates a polynomial at the points, the last being infinity."""
    finite = np.vander(_POINTS[: n_points - 1], n_terms, increasing=True)
    return np.vstack([finite, np.eye(n_terms)[-1]])


def random_bank(n_filters: int, size: int, n_channels: int, seed: int) -> Array:
    """Draw filters of zero mean and unit length, of shape (n_filters, size, size, n_channels)."""
    bank = np.random.RandomState(seed).uniform(size=(n_filters, size * size * n_channels))
    bank -= bank.mean(axis=1, keepdims=True)
    bank /= np.linalg.norm(bank, axis=1, keepdims=True)
    return bank.reshape(n_filters, size, size, n_channels)


@lru_cache(maxsize=6)
def random_filters(n_filters: int, size: int, n_channels: int, stride: int, seed: int) -> Filters:
    """Return `random_bank`, prepared for the faster way whose phases divide by the stride."""
    bank = random_bank(n_filters, size, n_channels, seed)
    side = stride * min(math.ceil(_TILE_SIDE / stride), (len(_POINTS) + 2 - size) // stride)
    if side > 1 and n_channels >= 8:
        return WinogradFilters(bank, side)
    return DirectFilters(bank, stride)
