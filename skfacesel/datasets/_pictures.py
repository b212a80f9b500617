"""Tell pictures from other files, and decode many of them into one block of memory."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from skfacesel._parallel import map_tasks
from skfacesel._validation import check_flag, check_number
from skfacesel.image import _decode
from skfacesel.image._decode import Pixels

PICTURE_ENDINGS = _decode.CAMERA_RAW_ENDINGS | {
    *("avif", "bmp", "gif", "heic", "heif", "jfif", "jp2", "jpe", "jpeg", "jpg", "jxl"),
    *("pbm", "pgm", "png", "pnm", "ppm", "tif", "tiff", "webp"),
}
# How JPEG, PNG, GIF, TIFF, PNM, WebP, HEIF and JPEG XL files begin, even when damaged later on.
_SIGNATURE = re.compile(
    rb"\xff\xd8\xff|\x89PNG|GIF8[79]a|II\*\x00|MM\x00\*|P[1-6]\s+[\d#]|RIFF....WEBP"
    rb"|....ftyp(hei[cxms]|hev[cx]|m[is]f1|avi[fs])|\xff\x0a|....JXL ",
    re.DOTALL,
)


@dataclass(frozen=True)
class Picture:
    """A file that holds a picture, and its height and width as stored."""

    path: Path
    shape: tuple[int, int]
    headerless: bool = False


def has_picture_ending(name: str) -> bool:
    """Tell whether a file's name ends as a picture's does."""
    return "." in name and name.rpartition(".")[2].lower() in PICTURE_ENDINGS


def identify(path: Path, raw_shapes: Sequence[tuple[int, int]] = ()) -> Picture | None:
    """Read a file's header: None for what is no picture, an error for an unreadable one."""
    named_as_picture = has_picture_ending(path.name.lower().removesuffix(".bz2"))
    # A broken link with a picture's name goes on to its error.
    if not path.is_file() and (path.exists() or not named_as_picture):
        return None
    for shape in raw_shapes:
        if not named_as_picture and path.stat().st_size == math.prod(shape):
            return Picture(path, shape, headerless=True)
    try:
        with _decode.open_picture(path) as image:
            return Picture(path, (image.height, image.width))
    except _decode.UnreadableImageError:
        with path.open("rb") as file:
            if named_as_picture or _SIGNATURE.match(file.read(16)):
                raise
    return None


@dataclass(frozen=True)
class Reader:
    """The loaders' options for turning pictures into ``images``."""

    max_side: int | None
    decode: bool
    max_bytes: float | None
    n_jobs: int | None

    def __post_init__(self) -> None:
        check_number("max_side", self.max_side, integer=True, at_least=1, also=[None])
        check_number("max_bytes", self.max_bytes, above=0, also=[None])
        check_number("n_jobs", self.n_jobs, integer=True, also=[None])
        check_flag("decode", self.decode)
        if self.max_side is not None and not self.decode:
            raise ValueError("max_side needs decode=True, since a path cannot be shrunk.")

    def survey(
        self, paths: list[Path], raw_shapes: Sequence[tuple[int, int]] = ()
    ) -> tuple[list[Picture], dict[Path, str]]:
        """Part the pictures from other files, and refuse as soon as they are too large."""
        pictures, others = [], {}
        n_bytes = 0
        for path in paths:
            if (picture := identify(path, raw_shapes)) is None:
                others[path] = "not a picture" + (", nor of raw_shape" if raw_shapes else "")
                continue
            pictures.append(picture)
            n_bytes += 4 * self._count_pixels(picture)
            if self.decode and self.max_bytes is not None and n_bytes > self.max_bytes:
                raise ValueError(
                    f"The first {len(pictures):,} pictures alone would take {n_bytes:,} bytes, "
                    f"more than max_bytes={self.max_bytes:,.0f}. Shrink them with max_side, pass "
                    "decode=False to get paths that are read as needed, or raise max_bytes."
                )
        return pictures, others

    def _count_pixels(self, picture: Picture) -> int:
        return math.prod(_decode.shrunk_shape(picture.shape, self.max_side))

    def read(self, pictures: list[Picture]) -> NDArray[Any]:
        """Return paths, an (n, h, w) array, or an object array of images of mixed sizes."""
        if not self.decode:
            return np.array([str(picture.path) for picture in pictures])
        ends = np.cumsum([self._count_pixels(picture) for picture in pictures])
        # One block serves both layouts, so the pixels are never held twice.
        block = np.empty(ends[-1], dtype=np.float32)
        slots = np.split(block, ends[:-1])
        decoded = map_tasks(partial(_read, max_side=self.max_side), pictures, n_jobs=self.n_jobs)
        images = np.empty(len(pictures), dtype=object)
        for index, (pixels, slot) in enumerate(zip(decoded, slots, strict=True)):
            slot[:] = pixels.ravel()
            images[index] = slot.reshape(pixels.shape)
        if len({image.shape for image in images}) == 1:
            return block.reshape(len(images), *images[0].shape)
        return images


def _read(picture: Picture, max_side: int | None) -> Pixels:
    if not picture.headerless:
        return _decode.load_image(picture.path, max_side=max_side)
    pixels = _decode.scale_levels(np.fromfile(picture.path, np.uint8).reshape(picture.shape))
    return _decode.resample(pixels, _decode.shrunk_shape(picture.shape, max_side))
