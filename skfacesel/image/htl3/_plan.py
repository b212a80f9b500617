"""Numpy calls on fixed buffers, listed once and then repeated for every image.

An image takes hundreds of calls of a few microseconds each. Slicing their arguments afresh would
add much to that, all of it under the GIL, and fresh arrays would arrive outside the cache.
"""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import as_strided
from numpy.typing import DTypeLike, NDArray

Array = NDArray[Any]

_CACHE_LINE, _HUGE_PAGE = 64, 2**21


class Plan:
    """A list of calls. Plans that never run at the same time may share their ``buffers``.

    A buffer is named after its main use, and lent to other steps while that use is idle: the less
    memory all steps touch, the more of it stays in the cache.
    """

    def __init__(self, buffers: dict[str, Array]) -> None:
        self._buffers = buffers
        self._calls: list[Callable[[], object]] = []

    def scratch(self, name: str, *shape: int, dtype: DTypeLike = np.float32) -> Array:
        """Return an uninitialised array on the buffer of this name, enlarging that if needed."""
        n_bytes = math.prod(shape) * np.dtype(dtype).itemsize
        if len(self._buffers.get(name, ())) < n_bytes:
            self._buffers[name] = np.empty(n_bytes + -n_bytes % _CACHE_LINE, np.uint8)
        return np.ndarray(shape, dtype, self._buffers[name])

    def add(self, function: Callable[..., object], *args: Any, **kwargs: Any) -> None:
        """Append the call ``function(*args, **kwargs)``."""
        self._calls.append(partial(function, *args, **kwargs))

    def run(self) -> None:
        """Make the calls."""
        for call in self._calls:
            call()


def merge(buffers: dict[str, Array]) -> None:
    """Replace the buffers by aligned parts of one block, which numpy can put on huge pages."""
    names, ends = list(buffers), np.cumsum([len(buffer) for buffer in buffers.values()])
    buffers.clear()
    block = np.empty(ends[-1] + _HUGE_PAGE, np.uint8)
    parts = np.split(block[-block.ctypes.data % _HUGE_PAGE :], ends[:-1])
    buffers.update(zip(names, parts, strict=True))


def windows(x: Array, size: int, step: int) -> Array:
    """View (..., length, width) as overlapping matrices (..., count, size, width)."""
    *outer, length, width = x.shape
    *outer_strides, row, column = x.strides
    shape = (*outer, (length - size) // step + 1, size, width)
    return as_strided(x, shape, (*outer_strides, step * row, row, column))
