"""Every form of image input, behind one sequence that reads its images on demand."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from PIL import Image

from skfacesel.image._decode import Pixels, grey_from_array, grey_from_pillow, load_image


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
            pixels = load_image(source)
        elif isinstance(source, Image.Image):
            pixels = grey_from_pillow(source)
        else:
            pixels = grey_from_array(np.asarray(source))
        if not np.isfinite(pixels).all():
            raise ValueError(f"{self.name(index)} contains NaN or infinity.")
        return pixels

    def name(self, index: int) -> str:
        """Name an image for the start of a message: by its file, or by its place in the input."""
        source = self.sources[index]
        if isinstance(source, str | os.PathLike):
            return f"Image {os.fspath(source)!r}"
        return f"Image {self.first_index + index}"

    def split(self, size: int) -> list["ImageBatch"]:
        """Cut into batches of at most ``size`` images, still undecoded, to hand to workers."""
        return [
            ImageBatch(self.sources[start : start + size], self.first_index + start)
            for start in range(0, len(self), size)
        ]

    def stack(self, shape: tuple[int, int] | None = None) -> Pixels:
        """Return an (n, h, w) array; all images must have ``shape``, by default the first's."""
        shape = shape or self[0].shape
        stacked = np.empty((len(self), *shape), dtype=np.float32)
        for index, pixels in enumerate(self):
            if pixels.shape != shape:
                raise ValueError(f"{self.name(index)} has shape {pixels.shape}, not {shape}.")
            stacked[index] = pixels
        return stacked


def as_images(X: Any) -> ImageBatch:
    """Wrap an array of images, or a sequence of arrays, Pillow images or paths."""
    if isinstance(X, np.ndarray) and X.ndim == 2:
        raise ValueError("X is 2-D: pass [X] for one image, or set image_shape for flat rows.")
    return ImageBatch(X if isinstance(X, np.ndarray) else list(X))
