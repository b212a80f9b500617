"""Turn one picture, as a file, a Pillow image or an array, into grey float32 pixels."""

import os
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps

Pixels = NDArray[np.float32]

_LUMA = np.array([0.299, 0.587, 0.114], dtype=np.float32)


def scale_levels(array: NDArray[Any]) -> Pixels:
    """Map 8-bit and 16-bit unsigned levels to [0, 1]; other types keep their values."""
    if array.dtype.kind == "u" and array.dtype.itemsize <= 2:
        return np.divide(array, np.iinfo(array.dtype).max, dtype=np.float32)
    return array.astype(np.float32, copy=False)


def grey_from_array(array: NDArray[Any]) -> Pixels:
    """Convert (h, w) or (h, w, 1|3|4) to (h, w), with any transparency laid over white."""
    pixels = scale_levels(array)
    if pixels.ndim == 2:
        return pixels
    if pixels.shape[2] == 1:
        return pixels[..., 0]
    grey = pixels[..., :3] @ _LUMA
    return grey if pixels.shape[2] == 3 else grey * pixels[..., 3] + (1 - pixels[..., 3])


def grey_from_pillow(image: Image.Image) -> Pixels:
    """Convert a Pillow image to the upright grey picture that a viewer shows."""
    image = ImageOps.exif_transpose(image)
    return grey_from_array(np.asarray(image if image.mode == "L" else image.convert("RGBA")))


def load_image(path: str | os.PathLike[str]) -> Pixels:
    """Read one upright grey float32 image in [0, 1]."""
    with Image.open(path) as image:
        return grey_from_pillow(image)
