"""Correlation with a bank of filters, delivered in strips of rows that stay in the cache."""

from collections.abc import Iterator
from functools import lru_cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from skfacesel.image.htl3._arrays import Array, scratch, windows

# Winograd's evaluation points, besides infinity. More than these lose too much in float32.
_POINTS = (0, 1, -1, 2, -2, 1 / 2, -1 / 2, 4 / 3, -3 / 4)
_MAX_TILE = 6
# BLAS repacks the weights for every product, which takes about this many tiles to pay off.
_TILES_PER_PRODUCT = 100


class DirectFilters:
    """Multiplies patches by the filters, which is fastest on few channels."""

    tile = (6, 1)

    def __init__(self, bank: Array) -> None:
        self.size = bank.shape[1]
        self.weights = np.ascontiguousarray(bank.transpose(3, 1, 2, 0), np.float32)

    def group_size(self, n_tiles: int) -> int:
        """Return how many images to filter at once."""
        return 1

    def fill(self, strip: Array, x: Array) -> Iterator[tuple[int, int]]:
        """Write each strip of the responses to x in turn, and yield its image and top row."""
        height, width, n_filters = strip.shape
        weights = self.weights.reshape(-1, n_filters)
        shifted = sliding_window_view(x, (self.size, width), axis=(1, 2))
        shifted = shifted.transpose(0, 1, 3, 4, 2, 5)  # image, row, channel, down, right, column
        patches = scratch("tiles", height, *shifted.shape[2:])
        patch_rows = patches.reshape(height, -1, width).mT
        for image, rows in enumerate(shifted):
            for top in range(0, len(rows), height):
                patches[...] = rows[top : top + height]
                np.matmul(patch_rows, weights, strip)
                yield image, top


class WinogradFilters:
    """Multiplies tiles and filters as polynomials, at a few points (Lavin and Gray 2016).

    With 5 x 5 filters, a tile of 6 x 6 responses takes 100 products instead of 900.
    """

    def __init__(self, bank: Array) -> None:
        n_filters, size, _, n_channels = bank.shape
        side = min(_MAX_TILE, len(_POINTS) + 2 - size)
        n_points = side + size - 1
        self.tile = (side, side)
        self.forward = np.linalg.inv(_powers(n_points, n_points)).T.astype(np.float32, order="C")
        self.backward = _powers(n_points, side).T.astype(np.float32, order="C")
        at_points = _powers(n_points, size)
        taps = bank.transpose(1, 2, 3, 0).reshape(size, size, -1)
        self.weights = np.empty((n_points, n_points, n_channels, n_filters), np.float32)
        for weights, powers in zip(self.weights, at_points, strict=True):
            weights[...] = (at_points @ np.tensordot(powers, taps, 1)).reshape(weights.shape)

    def group_size(self, n_tiles: int) -> int:
        """Return how many images to filter at once."""
        return max(1, _TILES_PER_PRODUCT // n_tiles)

    def fill(self, strip: Array, x: Array) -> Iterator[tuple[int, int]]:
        """Write each strip of the responses to x in turn, and yield its image and top row."""
        side, n_points = self.backward.shape
        tile_rows = windows(x.reshape(*x.shape[:2], -1), n_points, side)
        n_rows, n_columns = tile_rows.shape[1], strip.shape[1] // side
        n_bands = max(1, round(n_rows * n_columns / _TILES_PER_PRODUCT))
        band_height = -(-n_rows // n_bands)
        flat_strip = strip.reshape(side, -1)
        for first in range(0, n_rows, band_height):
            band = self._multiply(tile_rows[:, first : first + band_height], n_columns)
            for image, rows in enumerate(band):
                for row, values in enumerate(rows, first):
                    np.matmul(self.backward, values, flat_strip)
                    yield image, row * side

    def _multiply(self, tile_rows: Array, n_columns: int) -> Array:
        """Return the responses to rows of tiles, lacking only the vertical transform back."""
        side, n_points = self.backward.shape
        n_channels, n_filters = self.weights.shape[2:]
        grid = (*tile_rows.shape[:2], n_columns)
        n_in, n_out = tile_rows.shape[-1], n_columns * side * n_filters

        # Each vertical point's result replaces its input, while that is still in the cache.
        slots = scratch("slots", n_points, *grid[:2], max(n_in, n_out))
        np.matmul(self.forward, tile_rows, slots[..., :n_in].transpose(1, 2, 0, 3))
        inputs = windows(
            slots[..., :n_in].reshape(*slots.shape[:3], -1, n_channels), n_points, side
        )
        outputs = slots[..., :n_out].reshape(n_points, *grid, side, n_filters)

        tiles = scratch("tiles", n_points, np.prod(grid), n_channels)
        products = scratch("products", n_points, np.prod(grid), n_filters)
        by_tile = tiles.swapaxes(0, 1).reshape(*grid, n_points, n_channels)
        products_by_tile = products.swapaxes(0, 1).reshape(*grid, n_points, n_filters)
        for weights, source, target in zip(self.weights, inputs, outputs, strict=True):
            np.matmul(self.forward, source, by_tile)
            np.matmul(tiles, weights, products)
            np.matmul(self.backward, products_by_tile, target)
        return slots[..., :n_out].transpose(1, 2, 0, 3)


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
def random_filters(n_filters: int, size: int, n_channels: int, seed: int) -> Filters:
    """Return `random_bank`, prepared for the faster way to apply it."""
    bank = random_bank(n_filters, size, n_channels, seed)
    return WinogradFilters(bank) if n_channels >= 8 and size <= 9 else DirectFilters(bank)
