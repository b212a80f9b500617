"""Where an image lies on the canvas that the model sees."""

import numpy as np
from PIL import Image

from skfacesel.image.htl3._plan import Array


def margins(shape: tuple[int, int], margin: float) -> tuple[int, int]:
    """Return the pixels left above and to the left of the image, which keeps at least one."""
    top, left = (min(round(margin * side), (side - 1) // 2) for side in shape)
    return top, left


def draw(pixels: Array, shape: tuple[int, int], margin: float, rescale: bool) -> Array:
    """Return a float64 canvas with the image resized onto it, and its edges filling the margin."""
    top, left = margins(shape, margin)
    height, width = shape[0] - 2 * top, shape[1] - 2 * left
    if pixels.shape != (height, width):
        resized = Image.fromarray(pixels).resize((width, height), Image.Resampling.BILINEAR)
        pixels = np.asarray(resized)
    canvas = pixels.astype(np.float64)
    if rescale:
        low, high = float(pixels.min()), float(pixels.max())
        canvas -= low
        canvas *= 1 / (high - low or 1)
    return np.pad(canvas, [(top, top), (left, left)], mode="edge") if top or left else canvas
