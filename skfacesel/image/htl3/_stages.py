"""A model's layers as a chain, in which each takes as many images at once as suits it.

Each stage draws its input from the one before, and asks only for the rows and columns that it uses.
"""

import math
from collections.abc import Iterator

import numpy as np

from skfacesel.image.htl3._filtering import random_filters
from skfacesel.image.htl3._model import Model, Normalization
from skfacesel.image.htl3._normalization import normalize
from skfacesel.image.htl3._plan import Array, Plan
from skfacesel.image.htl3._pooling import filter_and_pool

Grid = tuple[int, int]


class ImageStage:
    """The first normalisation. It runs in float64, as grey levels may be large and nearly equal."""

    n_channels = 1

    def __init__(self, spec: Normalization, grid: Grid, buffers: dict[str, Array]) -> None:
        self.plan = Plan(buffers)
        self.shape = height, width = grid[0] + spec.size - 1, grid[1] + spec.size - 1
        self.input = self.plan.scratch("slots", 1, height, width, 1, dtype=np.float64)
        self.values, self.gains = normalize(self.plan, self.input, spec)

    def run(self, images: Iterator[Array], out: Array) -> None:
        """Fill ``out`` from the top left corners of the next images."""
        for target in out:
            self.input[0, ..., 0] = next(images)[: self.shape[0], : self.shape[1]]
            self.plan.run()
            result = np.multiply(self.values, self.gains, self.gains)[0]
            # Filters of zero mean ignore an offset, and without one faint contrast survives in
            # float32. The detour through 16 rounds away values whose squares would be denormal.
            result += 16
            np.subtract(result, result[0, 0, 0], target)


class LayerStage:
    """The last layer of a model, for a grid of output cells, with the stages before it."""

    def __init__(self, model: Model, seed: int, grid: Grid, buffers: dict[str, Array]) -> None:
        *earlier, layer = model[1:]
        self.layer = layer
        self.grid, self.buffers, self.n_channels = grid, buffers, layer.n_filters
        self.name = f"input {len(earlier)}"
        self.input_grid = layer.input_side(grid[0]), layer.input_side(grid[1])
        self.previous: ImageStage | LayerStage = (
            LayerStage((model[0], *earlier), seed, self.input_grid, buffers)
            if earlier
            else ImageStage(model[0], self.input_grid, buffers)
        )
        self.filters = random_filters(
            layer.n_filters, layer.filter_size, self.previous.n_channels, layer.pool_stride, seed
        )
        self.group_size = self.filters.group_size(math.prod(self._count_tiles()))
        self.plans = {self.group_size: self._plan(self.group_size)}

    def run(self, images: Iterator[Array], out: Array) -> None:
        """Fill ``out``, with the axes (image, row, column, channel), from the next images."""
        for start in range(0, len(out), self.group_size):
            targets = out[start : start + self.group_size]
            if len(targets) not in self.plans:
                self.plans[len(targets)] = self._plan(len(targets))
            plan, inputs, values, gains = self.plans[len(targets)]
            self.previous.run(images, inputs)
            plan.run()
            np.multiply(values, gains, targets)

    def _count_tiles(self) -> Array:
        n_responses = np.subtract(self.input_grid, self.layer.filter_size - 1)
        return -(-n_responses // self.filters.tile)

    def _plan(self, n_images: int) -> tuple[Plan, Array, Array, Array]:
        """Return a plan, the array that it reads, and two whose product is its result."""
        plan, layer, (height, width) = Plan(self.buffers), self.layer, self.input_grid
        padded = self._count_tiles() * self.filters.tile + layer.filter_size - 1
        x = plan.scratch(self.name, n_images, *padded, self.previous.n_channels)
        plan.add(np.copyto, x[:, height:], 0)
        plan.add(np.copyto, x[:, :, width:], 0)
        n_rows, n_columns = (side + layer.normalization.size - 1 for side in self.grid)
        pooled = filter_and_pool(plan, x, self.filters, layer, n_rows)[:, :, :n_columns]
        return plan, x[:, :height, :width], *normalize(plan, pooled, layer.normalization)
