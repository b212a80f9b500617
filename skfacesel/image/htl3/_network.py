"""A model's layers, chained as generators so that each takes as many images as suits it."""

import math
from collections.abc import Iterator

import numpy as np

from skfacesel.image.htl3._arrays import Array, scratch
from skfacesel.image.htl3._filtering import random_filters
from skfacesel.image.htl3._model import Model, Normalization
from skfacesel.image.htl3._operations import filter_and_pool, normalize


def run_model(images: Iterator[Array], model: Model, seed: int, out: Array) -> None:
    """Write the features of float64 images to ``out``: (image, row, column, channel).

    The last layer draws its input from the model without that layer, a group of images at a
    time, and asks only for the rows and columns that it will use.
    """
    if len(model) == 1:
        for target in out:
            _normalize_image(next(images), model[0], target)
        return

    layer = model[1:][-1]
    n_channels = model[1:][-2].n_filters if len(model) > 2 else 1
    filters = random_filters(layer.n_filters, layer.filter_size, n_channels, seed)
    grid, overlap = out.shape[1:3], layer.filter_size - 1
    height, width = used = [layer.input_side(side) for side in grid]
    n_tiles = [
        math.ceil((side - overlap) / tile) for side, tile in zip(used, filters.tile, strict=True)
    ]
    padded = [count * tile + overlap for count, tile in zip(n_tiles, filters.tile, strict=True)]
    pooled_grid = [side + layer.normalization.size - 1 for side in grid]

    group_size = filters.group_size(math.prod(n_tiles))
    for start in range(0, len(out), group_size):
        targets = out[start : start + group_size]
        x = scratch(f"input {len(model)}", len(targets), *padded, n_channels)
        x[:, height:] = x[:, :, width:] = 0
        run_model(images, model[:-1], seed, x[:, :height, :width])
        pooled = scratch("slots", len(targets), *pooled_grid, layer.n_filters)
        for source, target in zip(filter_and_pool(x, filters, layer, pooled), targets, strict=True):
            normalize(source, layer.normalization, target)


def _normalize_image(image: Array, spec: Normalization, out: Array) -> None:
    height, width, _ = out.shape
    pixels = image[: height + spec.size - 1, : width + spec.size - 1, None]
    values = normalize(pixels, spec, scratch("tiles", *out.shape, dtype=np.float64))
    # Filters of zero mean ignore an offset. Without it, faint contrast survives in float32, and
    # the detour through 16 rounds away values so small that their squares would be denormal.
    values += 16
    np.subtract(values, values[0, 0, 0], out=out)
