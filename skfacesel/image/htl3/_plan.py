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

_CACHE_LINE = 64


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
            memory = np.empty(n_bytes + _CACHE_LINE, np.uint8)
            self._buffers[name] = memory[-memory.ctypes.data % _CACHE_LINE :]
        return np.ndarray(shape, dtype, self._buffers[name])

    def add(self, function: Callable[..., object], *args: Any, **kwargs: Any) -> None:
        """Append the call ``function(*args, **kwargs)``."""
        self._calls.append(partial(function, *args, **kwargs))

    def run(self) -> None:
        """Make the calls."""
        for call in self._calls:
            call()


def windows(x: Array, size: int, step: int) -> Array:
    """View (..., length, width) as overlapping matrices (..., count, size, width)."""
    *outer, length, width = x.shape
    *outer_strides, row, column = x.strides
    shape = (*outer, (length - size) // step + 1, size, width)
    return as_strided(x, shape, (*outer_strides, step * row, row, column))
