"""Turn one picture, as a file, a Pillow image or an array, into grey float32 pixels."""

import bz2
import os
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image, UnidentifiedImageError

from skfacesel._validation import check_number

Pixels = NDArray[np.float32]
PathLike = str | os.PathLike[str]

# Pillow would mistake the small preview in many of these files for the photograph.
CAMERA_RAW_ENDINGS = frozenset(
    {"3fr", "arw", "cr2", "cr3", "crw", "dng", "nef", "nrw", "orf", "pef", "raf", "rw2", "srw"}
)
# Pillow recognises these, but they are data or documents; decoding EPS would run Ghostscript.
_NOT_PICTURES = frozenset({"BUFR", "EPS", "GRIB", "HDF5", "MPEG", "WMF"})
# Rec. 601 in whole thousandths: sums of 8-bit levels are then exact, whatever BLAS does.
_LUMA = np.array([299, 587, 114], dtype=np.float32)
_STRIP_PIXELS = 1 << 18
# For each EXIF orientation, the steps along rows and columns; from 5 on the axes swap too.
_ORIENTATION_STEPS = {2: (1, -1), 3: (-1, -1), 4: (-1, 1), 6: (1, -1), 7: (-1, -1), 8: (-1, 1)}


class UnreadableImageError(ValueError):
    """A file is damaged, or is in no picture format that Pillow reads."""


def _full_scale(dtype: np.dtype[Any]) -> int:
    return 256**dtype.itemsize - 1 if dtype.kind == "u" and dtype.itemsize <= 2 else 1


def scale_levels(array: NDArray[Any], out: Pixels | None = None) -> Pixels:
    """Map 8-bit and 16-bit unsigned levels to [0, 1]; other types keep their values."""
    if (full := _full_scale(array.dtype)) > 1 or out is not None:
        return np.divide(array, full, dtype=np.float32, out=out)
    return array.astype(np.float32, copy=False)


def _nearest_white(images: Pixels) -> Pixels:
    """Tell from each image's largest value whether its levels run to 1, 255 or 65,535."""
    largest = images.max(axis=(-2, -1), keepdims=True)
    return np.select([largest < 2, largest < 512], [1, 255], 65535).astype(np.float32)


def grey_from_channels(array: NDArray[Any]) -> Pixels:
    """Convert (..., h, w, 1|3|4) to (..., h, w), with any transparency laid over white."""
    if array.shape[-1] == 1:
        return scale_levels(array[..., 0])
    channels = array.astype(np.float32, copy=False)
    grey = channels[..., :3] @ _LUMA
    grey /= 1000  # In two steps, to round as Pillow's conversion does.
    grey /= _full_scale(array.dtype)
    if array.shape[-1] == 4:
        alpha = scale_levels(array[..., 3])
        opaque = _nearest_white(alpha)
        white = np.maximum(opaque, _nearest_white(grey))
        grey += (1 - alpha / opaque) * (white - grey)
    return grey


def grey_from_array(array: NDArray[Any]) -> Pixels:
    """Convert (h, w) or (h, w, 1|3|4) to (h, w)."""
    return scale_levels(array) if array.ndim == 2 else grey_from_channels(array)


def _deep_white(image: Image.Image, largest: float) -> int:
    """Pillow's conversions to "F" and "I" keep 8-bit levels, but 16-bit PGM opens as "I" too."""
    if image.mode == "F":
        return 1 if largest < 2 else 255
    return 255 if image.mode == "I" and image.format != "PPM" and largest <= 255 else 65535


def _grey_from_deep(image: Image.Image) -> Pixels:
    """Convert grey of more than 8 bits, which Pillow's own conversions would clip."""
    levels = np.asarray(image)
    low, high = float(levels.min()), float(levels.max())
    if not np.isfinite([low, high]).all():
        raise ValueError("it contains NaN or infinity")
    white = _deep_white(image, high)
    black, span = (0, white) if low >= 0 and high <= white else (low, high - low or 1)
    grey = (levels.astype(np.float32) - black) / span
    if "transparency" in image.info:
        grey[levels == image.info["transparency"]] = 1
    return grey


def _grey_strips(image: Image.Image) -> Iterator[tuple[slice, Pixels]]:
    """Yield the picture a few rows at a time, so that no float copy of its colours is held."""
    if image.mode == "F" or image.mode.startswith("I"):
        yield slice(None), _grey_from_deep(image)
        return
    mode = "RGBA" if image.has_transparency_data else "L" if image.mode in ("1", "L") else "RGB"
    width, height = image.size
    n_rows = max(16, _STRIP_PIXELS // width)
    for top in range(0, height, n_rows):
        bottom = min(top + n_rows, height)
        strip = image if height <= n_rows else image.crop((0, top, width, bottom))
        strip = strip if strip.mode == mode else strip.convert(mode)
        if mode == "RGB":  # The same grey as from the array, and quicker.
            yield slice(top, bottom), np.asarray(strip.convert("F")) / np.float32(255)
        else:
            yield slice(top, bottom), grey_from_array(np.asarray(strip))


def check_pixel_count(image: Image.Image) -> None:
    """Refuse, from the header alone, what Pillow would only warn about."""
    limit = Image.MAX_IMAGE_PIXELS
    if limit is not None and image.width * image.height > limit:
        raise ValueError(
            f"its {image.width} x {image.height} pixels exceed the limit of {limit:,} "
            "(PIL.Image.MAX_IMAGE_PIXELS)"
        )


def grey_from_pillow(image: Image.Image) -> Pixels:
    """Convert a Pillow image to the upright grey picture that a viewer shows."""
    check_pixel_count(image)
    image.load()  # Loading a TIFF already turns it and clears its orientation.
    try:
        orientation = image.getexif().get(ExifTags.Base.Orientation, 1)
    except (SyntaxError, struct.error):  # A viewer shows a sound picture despite garbled EXIF.
        orientation = 1
    swapped = orientation in (5, 6, 7, 8)
    upright = np.empty(image.size if swapped else image.size[::-1], dtype=np.float32)
    row_step, column_step = _ORIENTATION_STEPS.get(orientation, (1, 1))
    flipped = upright[::row_step, ::column_step]
    as_stored = flipped.T if swapped else flipped
    for rows, grey in _grey_strips(image):
        as_stored[rows] = grey
    return upright


@contextmanager
def open_picture(path: PathLike) -> Iterator[Image.Image]:
    """Open a file without decoding it; whatever fails inside the block names the file."""
    ending = Path(path).suffix[1:].lower()
    with (bz2.open if ending == "bz2" else open)(path, "rb") as file:
        try:
            if ending in CAMERA_RAW_ENDINGS:
                raise ValueError("it is a camera's raw file; export it as JPEG or TIFF")
            image = Image.open(file)
            if image.format in _NOT_PICTURES:
                raise UnidentifiedImageError
            yield image
        except MemoryError:
            raise
        except UnidentifiedImageError:
            raise UnreadableImageError(
                f"Cannot read image '{path}': it is damaged, or in a format that Pillow cannot "
                "read here. Convert HEIC files, or call pillow_heif.register_heif_opener()."
            ) from None
        except Exception as error:  # Pillow's decoders raise errors of many kinds.
            raise UnreadableImageError(f"Cannot read image '{path}': {error}") from error


def shrunk_shape(shape: tuple[int, ...], max_side: int | None) -> tuple[int, int]:
    """Scale two sides alike so that neither exceeds ``max_side``."""
    scale = min(1, max_side / max(shape)) if max_side else 1
    return max(1, round(shape[0] * scale)), max(1, round(shape[1] * scale))


def resample(pixels: Pixels, shape: tuple[int, int]) -> Pixels:
    """Resize bilinearly, averaging over all the pixels that each new one covers."""
    if pixels.shape == shape:
        return pixels
    return np.array(Image.fromarray(pixels).resize(shape[::-1], Image.Resampling.BILINEAR))


def load_image(path: PathLike, *, max_side: int | None = None) -> Pixels:
    """Read a picture as a viewer shows it, in grey.

    EXIF rotation is applied, 16-bit levels are scaled, and transparency is laid over white.

    Parameters
    ----------
    path : str or path-like
        A file in any picture format that Pillow reads, which may be compressed as ``.bz2``.
    max_side : int, default=None
        Shrink a larger picture until its longer side has this many pixels.
        For JPEG files this is much quicker than shrinking afterwards.

    Returns
    -------
    image : ndarray of shape (height, width)
        float32 in [0, 1].

    Raises
    ------
    ValueError
        If the file is damaged, is in an unknown format, or has more pixels than
        ``PIL.Image.MAX_IMAGE_PIXELS``.

    Examples
    --------
    >>> from importlib.resources import files
    >>> from skfacesel.datasets import load_image
    >>> load_image(files("sklearn.datasets.images") / "flower.jpg", max_side=64).shape
    (43, 64)
    """
    check_number("max_side", max_side, integer=True, at_least=1, also=[None])
    with open_picture(path) as image:
        if max_side is None:
            return grey_from_pillow(image)
        size = shrunk_shape(image.size, max_side)
        image.draft("L", size)
        pixels = grey_from_pillow(image)
    height, width = sorted(size, reverse=pixels.shape[0] > pixels.shape[1])
    return resample(pixels, (height, width))
