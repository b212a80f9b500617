"""Reused buffers, and sums over sliding windows as matrix products."""

import math
import threading
from functools import cache
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import as_strided
from numpy.typing import DTypeLike, NDArray

Array = NDArray[Any]

# Sums per product: more would multiply more zeros, and fewer would call BLAS more often.
_BLOCK = 4


class _Buffers(threading.local):
    def __init__(self) -> None:
        self.by_name: dict[str, Array] = {}


_buffers = _Buffers()


def scratch(name: str, *shape: int, dtype: DTypeLike = np.float32) -> Array:
    """Return an uninitialised array on the memory that this thread keeps under ``name``.

    Fresh arrays would cost page faults and arrive outside the cache.
    """
    n_bytes = math.prod(shape) * np.dtype(dtype).itemsize
    buffer = _buffers.by_name.get(name)
    if buffer is None or len(buffer) < n_bytes:
        spare = np.empty(n_bytes + 64, np.uint8)
        buffer = _buffers.by_name[name] = spare[-spare.ctypes.data % 64 :]  # on a cache line
    return np.ndarray(shape, dtype, buffer)


def windows(x: Array, size: int, step: int) -> Array:
    """View (..., length, width) as overlapping matrices (..., count, size, width)."""
    *outer, length, width = x.shape
    *outer_strides, row, column = x.strides
    shape = (*outer, (length - size) // step + 1, size, width)
    return as_strided(x, shape, (*outer_strides, step * row, row, column))


@cache
def _band(n_sums: int, size: int, stride: int, dtype: np.dtype[Any]) -> Array:
    offsets = np.arange((n_sums - 1) * stride + size) - stride * np.arange(n_sums)[:, None]
    return ((offsets >= 0) & (offsets < size)).astype(dtype)


def window_products(x: Array, out: Array, size: int, stride: int) -> list[tuple[Array, ...]]:
    """List the arguments of the ``matmul`` calls that make up `sum_windows`, to repeat them."""
    *outer, n_sums, width = out.shape
    block = min(_BLOCK, n_sums)
    n_blocks, n_left = divmod(n_sums, block)
    band, done = _band(block, size, stride, x.dtype), n_blocks * block
    blocks = windows(x, band.shape[1], block * stride)[..., :n_blocks, :, :]
    products: list[tuple[Array, ...]] = [
        (band, blocks, out[..., :done, :].reshape(*outer, n_blocks, block, width))
    ]
    if n_left:
        band = _band(n_left, size, stride, x.dtype)
        start = done * stride
        products.append((band, x[..., start : start + band.shape[1], :], out[..., done:, :]))
    return products


def sum_windows(x: Array, out: Array, size: int, stride: int = 1) -> Array:
    """Fill each row ``out[..., i, :]`` with the sum of ``size`` rows of x from ``i * stride``."""
    for band, rows, sums in window_products(x, out, size, stride):
        np.matmul(band, rows, sums)
    return out
