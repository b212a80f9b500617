"""Run a model on images of any size, from any number of threads, in bounded memory."""

import math
import threading
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from itertools import product

from skfacesel.image.htl3._model import Model, field_and_step
from skfacesel.image.htl3._plan import Array, merge
from skfacesel.image.htl3._stages import Grid, LayerStage

# An image is cut into pieces until no layer has more responses. Each costs about 5 bytes.
_MAX_RESPONSES = 27_000_000
# Threads that start together would each prepare the filters, and their copies crowd the cache.
_drafting = threading.Lock()


def extract(images: Iterator[Array], model: Model, seed: int, out: Array) -> None:
    """Write the features of 2-D images to ``out``, with the axes (image, row, column, channel)."""
    _, step = field_and_step(model)
    n_rows, n_columns = grid = _piece_grid(model, *out.shape[1:3])
    corners = list(product(_starts(out.shape[1], n_rows), _starts(out.shape[2], n_columns)))
    with _borrow_network(model, seed, grid) as network:
        if len(corners) == 1:
            network.run(images, out)
            return
        for image, features in zip(images, out, strict=True):
            for top, left in corners:
                cells = features[None, top : top + n_rows, left : left + n_columns]
                network.run(iter([image[top * step :, left * step :]]), cells)


def _starts(total: int, size: int) -> list[int]:
    return [*range(0, total - size, size), total - size]


def _piece_grid(model: Model, n_rows: int, n_columns: int) -> Grid:
    """Halve a grid of output cells until the piece of image that it sees is small enough."""
    height, width = n_rows, n_columns
    for layer in reversed(model[1:]):
        height, width = layer.input_side(height), layer.input_side(width)
        if height * width * layer.n_filters > _MAX_RESPONSES and n_rows * n_columns > 1:
            if n_rows > n_columns:
                return _piece_grid(model, math.ceil(n_rows / 2), n_columns)
            return _piece_grid(model, n_rows, math.ceil(n_columns / 2))
    return n_rows, n_columns


@lru_cache(maxsize=2)
def _idle_networks(model: Model, seed: int, grid: Grid) -> deque[LayerStage]:
    return deque(maxlen=4)


@contextmanager
def _borrow_network(model: Model, seed: int, grid: Grid) -> Iterator[LayerStage]:
    """Lend a network to one thread. A few are kept, so that later calls start at full speed."""
    idle = _idle_networks(model, seed, grid)
    try:
        network = idle.pop()
    except IndexError:
        # The first draft grows the buffers to their full size, so that all stages share them.
        buffers: dict[str, Array] = {}
        with _drafting:
            LayerStage(model, seed, grid, buffers)
        merge(buffers)
        network = LayerStage(model, seed, grid, buffers)
    yield network
    idle.append(network)
