"""Every form of image input, behind one sequence that reads its images on demand."""

import os
import reprlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from scipy.sparse import issparse

from skfacesel.image._decode import (
    Pixels,
    grey_from_array,
    grey_from_channels,
    grey_from_pillow,
    load_image,
    scale_levels,
)

_BLOCK_PIXELS = 1 << 16
_TABLE_ADVICE = (
    "which may be one image or many flat rows. Reshape your data to (n, height, width), "
    "pass [X] for one image, or set image_shape=(height, width) for flat rows."
)


@dataclass(frozen=True)
class ImageBatch:
    """Images as the user gave them; each is decoded, made grey and checked when it is asked for.

    The pixels may be the user's own memory, so callers must not write to them.
    """

    sources: Any
    first_index: int = 0

    def __len__(self) -> int:
        return len(self.sources)

    def __iter__(self) -> Iterator[Pixels]:
        return (self[index] for index in range(len(self)))

    def __getitem__(self, index: int) -> Pixels:
        source = self.sources[index]
        if isinstance(source, str | os.PathLike):
            return load_image(source)
        if isinstance(source, Image.Image):
            _check_image_shape(self.name(index), source.size)
            try:
                return grey_from_pillow(source)
            except (OSError, ValueError) as error:
                raise ValueError(f"{self.name(index)} cannot be read: {error}") from error
            except (AssertionError, AttributeError) as error:  # How Pillow meets a closed file.
                raise ValueError(
                    f"{self.name(index)} cannot be read: call its load() before closing its file."
                ) from error
        array = _as_real_array(self.name(index), source)
        _check_image_shape(self.name(index), array.shape)
        with np.errstate(over="ignore", invalid="ignore"):
            pixels = grey_from_array(array)
        if array.dtype.kind == "f":
            self._check_finite(pixels[np.newaxis], index)
        return pixels

    def name(self, index: int) -> str:
        """Name an image for the start of a message: by its file, or by its place in the input."""
        source = self.sources[index]
        path = source if isinstance(source, str | os.PathLike) else getattr(source, "filename", "")
        if path and not isinstance(source, np.memmap):
            return f"Image '{path}'"
        return f"Image {self.first_index + index}"

    def split(self, size: int) -> list["ImageBatch"]:
        """Cut into batches of at most ``size`` images, still undecoded, to hand to workers."""
        return [
            ImageBatch(self.sources[start : start + size], self.first_index + start)
            for start in range(0, len(self), size)
        ]

    def stack(self, shape: tuple[int, ...] | None = None) -> Pixels:
        """Return a new (n, h, w) array; all images must have ``shape``, by default the first's."""
        if isinstance(self.sources, np.ndarray) and self.sources.ndim > 2:
            self._check_same_shape(0, self.sources.shape[1:3], shape)
            return self._stack_array()
        first = self[0]
        stacked = np.empty((len(self), *first.shape), dtype=np.float32)
        for index in range(len(self)):
            pixels = self[index] if index else first
            self._check_same_shape(index, pixels.shape, shape or first.shape)
            stacked[index] = pixels
        return stacked

    def _stack_array(self) -> Pixels:
        """Convert and check a block at a time, while it is in the processor's cache."""
        stacked = np.empty(self.sources.shape[:3], dtype=np.float32)
        step = max(1, _BLOCK_PIXELS // stacked[0].size)
        with np.errstate(over="ignore", invalid="ignore"):
            for start in range(0, len(self), step):
                block, part = stacked[start : start + step], self.sources[start : start + step]
                scale_levels(part if part.ndim == 3 else grey_from_channels(part), out=block)
                if self.sources.dtype.kind == "f":
                    self._check_finite(block, start)
        return stacked

    def _check_finite(self, block: Pixels, start: int) -> None:
        if not (finite := np.isfinite(block)).all():
            name = self.name(start + int(finite.all(axis=(1, 2)).argmin()))
            raise ValueError(f"{name} contains NaN, infinity or a value too large for float32.")

    def _check_same_shape(
        self, index: int, found: tuple[int, ...], wanted: tuple[int, ...] | None
    ) -> None:
        if wanted is not None and found != tuple(wanted):
            raise ValueError(
                f"{self.name(index)} has shape {found}, not {tuple(wanted)}. "
                "This step needs images of one size: put skfacesel.image.Resizer before it."
            )


def _as_real_array(name: str, source: Any) -> NDArray[Any]:
    if issparse(source):
        raise TypeError(f"{name} is sparse, but images must be dense: call toarray().")
    try:
        array = np.asarray(source)
        if array.dtype == object and array.ndim > 1:
            array = array.astype(np.float64)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} is not a rectangular array of numbers: {error}") from error
    if array.ndim == 0:
        raise ValueError(f"{name} is {reprlib.repr(source)}, not an array, Pillow image or path.")
    if array.dtype.kind not in "biuf":
        raise ValueError(f"{name} has dtype {array.dtype}, but pixels must be real numbers.")
    return array


def _check_image_shape(name: str, shape: tuple[int, ...]) -> None:
    if 0 in shape:
        raise ValueError(f"{name} is empty, with shape {shape}.")
    if len(shape) == 2 or (len(shape) == 3 and shape[2] in (1, 3, 4)):
        return
    channels_first = len(shape) == 3 and shape[0] in (1, 3, 4)
    raise ValueError(
        f"{name} has shape {shape}, but must be (height, width) or (height, width, 1, 3 or 4)."
        + (" Put the channels last, with numpy.moveaxis(X, -3, -1)." if channels_first else "")
    )


def _is_picture(item: Any) -> bool:
    """Tell a path or an image from a number or a flat row."""
    if isinstance(item, list | tuple):
        return len(item) > 0 and isinstance(item[0], list | tuple | np.ndarray)
    return isinstance(item, str | os.PathLike | Image.Image) or getattr(item, "ndim", 0) > 1


def holds_images(X: Any) -> bool:
    """Tell images from flat rows, without converting a table."""
    if isinstance(X, os.PathLike | Image.Image):
        return True
    if isinstance(X, Sequence):
        return len(X) > 0 and _is_picture(X[0])
    shape = getattr(X, "shape", ())
    if issparse(X) or not shape or shape[0] == 0:
        return False
    if len(shape) == 2:
        return shape[1] == 1 and _is_picture(np.asarray(X)[0, 0])
    return len(shape) > 2 or _is_picture(np.asarray(X)[0])


def _check_container(X: Any) -> None:
    if isinstance(X, str | bytes | os.PathLike | Image.Image):
        raise ValueError(
            f"X must be a sequence of images; got {reprlib.repr(X)}. Pass [X] for one image, "
            "or load_faces(folder).images for a folder."
        )
    if issparse(X):
        raise TypeError("X is sparse, but images must be dense: call X.toarray().")
    # A generator would be used up by fit, and a set has no order to match y.
    if not isinstance(X, Sequence) and not hasattr(X, "__array__"):
        advice = " Pass its images attribute." if hasattr(X, "images") else ""
        raise ValueError(f"X must be a list or array of images; got {type(X).__name__}.{advice}")


def as_images(X: Any) -> ImageBatch:
    """Wrap an array of images, or a sequence or column of arrays, Pillow images or paths."""
    _check_container(X)
    sources = list(X) if isinstance(X, Sequence) else np.asarray(X)
    if isinstance(sources, np.ndarray):
        sources = _check_array(np.atleast_1d(sources))
    if len(sources) == 0:
        raise ValueError("X is empty: at least 1 image is required.")
    first = sources[0]
    if not _is_picture(first) and np.ndim(first) == 1:
        raise ValueError(f"X is 2-D, of shape {(len(sources), len(first))}, {_TABLE_ADVICE}")
    if not _is_picture(first):
        raise ValueError(
            f"Image 0 is {reprlib.repr(first)}, not an array, Pillow image or path. "
            "Reshape your data to (n, height, width)."
        )
    return ImageBatch(sources)


def _check_array(array: NDArray[Any]) -> NDArray[Any]:
    if array.ndim == 2 and array.dtype.kind in "OUT" and any(map(_is_picture, array[:1].flat)):
        if array.shape[1] > 1:
            raise ValueError(f"X has {array.shape[1]} columns: pass only the column of images.")
        return array[:, 0]
    if array.ndim < 3:
        return array
    # No real batch is of images that are 32 or more pixels high and only 1, 3 or 4 wide.
    if array.ndim == 3 and array.shape[2] in (1, 3, 4) and min(array.shape[:2]) >= 32:
        raise ValueError(f"X, of shape {array.shape}, looks like one image: pass [X].")
    _check_image_shape("Each image in X", array.shape[1:])
    return _as_real_array("X", array)
