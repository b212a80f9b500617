"""Steps that change the size of images: resizing, averaging down and cropping."""

from numbers import Integral
from typing import Any, Self

import numpy as np
from sklearn.utils.validation import check_is_fitted

from skfacesel._validation import ParameterError, check_number
from skfacesel.image._base import ImagesOutMixin, ImageTransformer
from skfacesel.image._blocks import BlockTransformer, Size, as_sides
from skfacesel.image._decode import Pixels, resample
from skfacesel.image._input import ImageBatch

_REGIONS = {"eyes": (0.18, 0.1, 0.55, 0.9), "mouth": (0.6, 0.2, 0.92, 0.8)}


class Resizer(ImagesOutMixin, ImageTransformer):
    """Bring images of any sizes to one size, which most other image steps need.

    The whole picture is kept, so its proportions may change. Resampling is bilinear, and
    averages over all the pixels that a new one covers.

    Parameters
    ----------
    size : int or (int, int), default=128
        Side, or height and width, of the output.
    image_shape : (int, int) or None, default=None
        Height and width of the images if they come as flat rows; one side may be -1.

    Attributes
    ----------
    output_shape_ : (int, int)
        Height and width of the output.

    Examples
    --------
    >>> import numpy as np
    >>> from skfacesel.image import Resizer
    >>> Resizer((56, 46)).fit_transform([np.ones((112, 92)), np.ones((300, 250, 3))]).shape
    (2, 56, 46)
    """

    def __init__(self, size: Size = 128, *, image_shape: tuple[int, int] | None = None) -> None:
        self.size = size
        self.image_shape = image_shape

    def fit(self, X: Any, y: Any = None) -> Self:
        """Check the parameters; nothing is learnt.

        Parameters
        ----------
        X : images
            An array (n, h, w) or (n, h, w, 1|3|4); a sequence of arrays, Pillow images or paths;
            or flat rows, with ``image_shape``.
        y : ignored

        Returns
        -------
        self
        """
        self._read_images(X, reset=True)
        self.output_shape_ = as_sides("size", self.size)
        return self

    def transform(self, X: Any) -> Pixels:
        """Resize each image.

        Parameters
        ----------
        X : images
            In any form that ``fit`` takes. Files are read one at a time.

        Returns
        -------
        ndarray of shape (n_images, height, width), float32
        """
        check_is_fitted(self, "output_shape_")
        images = self._read_images(X, reset=False)
        resized = (resample(pixels, self.output_shape_) for pixels in images)
        return np.fromiter(resized, np.dtype((np.float32, self.output_shape_)), len(images))


class Downsampler(ImagesOutMixin, BlockTransformer):
    """Shrink images by averaging squares of pixels.

    Parameters
    ----------
    factor : int, default=2
        Side of the squares: 2, 4 and 8 take 128 x 128 pixels to sides of 64, 32 and 16. Where it
        does not divide a side, the last squares average the pixels that are left.
    image_shape : (int, int) or None, default=None
        Height and width of the images if they come as flat rows; one side may be -1.

    Attributes
    ----------
    input_shape_, output_shape_ : (int, int)
        Height and width before and after.

    Examples
    --------
    >>> import numpy as np
    >>> from skfacesel.image import Downsampler
    >>> Downsampler(8).fit_transform(np.ones((5, 128, 128))).shape
    (5, 16, 16)
    """

    def __init__(self, factor: int = 2, *, image_shape: tuple[int, int] | None = None) -> None:
        self.factor = factor
        self.image_shape = image_shape

    def _prepare(self, images: ImageBatch) -> tuple[int, ...]:
        check_number("factor", self.factor, integer=True, at_least=1)
        return tuple(len(range(0, side, self.factor)) for side in self.input_shape_)

    def _transform_block(self, block: Pixels) -> Pixels:
        sums = _add_rows(_add_rows(block, self.factor).mT, self.factor).mT
        sums /= self.factor**2
        # The last squares may be cut short.
        for edge, side in zip((sums[:, -1], sums[:, :, -1]), self.input_shape_, strict=True):
            if remainder := side % self.factor:
                edge *= self.factor / remainder
        return sums


def _add_rows(block: Pixels, factor: int) -> Pixels:
    sums = block[:, ::factor].copy(order="K")
    for offset in range(1, min(factor, block.shape[1])):
        rows = block[:, offset::factor]
        sums[:, : rows.shape[1]] += rows
    return sums


class RegionCropper(ImagesOutMixin, BlockTransformer):
    """Cut the same region out of every image.

    Parameters
    ----------
    region : {"eyes", "mouth"} or (top, left, bottom, right), default="eyes"
        Four integers are pixels, as in ``image[top:bottom, left:right]``; with a float among them
        they are shares of the height and width. ``"eyes"`` is (0.18, 0.1, 0.55, 0.9) and
        ``"mouth"`` is (0.6, 0.2, 0.92, 0.8), which suit an upright face in the middle of the
        picture, such as :class:`EyeAligner` gives. Nothing is detected.
    image_shape : (int, int) or None, default=None
        Height and width of the images if they come as flat rows; one side may be -1.

    Attributes
    ----------
    box_ : (int, int, int, int)
        Top, left, bottom and right in pixels.
    input_shape_, output_shape_ : (int, int)
        Height and width before and after.

    Examples
    --------
    >>> import numpy as np
    >>> from skfacesel.image import RegionCropper
    >>> RegionCropper("mouth").fit(np.ones((5, 100, 100))).box_
    (60, 20, 92, 80)
    """

    def __init__(
        self,
        region: str | tuple[float, float, float, float] = "eyes",
        *,
        image_shape: tuple[int, int] | None = None,
    ) -> None:
        self.region = region
        self.image_shape = image_shape

    def _prepare(self, images: ImageBatch) -> tuple[int, ...]:
        box = _REGIONS.get(self.region) if isinstance(self.region, str) else self.region
        if not isinstance(box, tuple | list | np.ndarray) or len(box) != 4:
            raise ParameterError(
                "region must be 'eyes', 'mouth' or (top, left, bottom, right); "
                f"got {self.region!r}."
            )
        in_pixels = all(isinstance(edge, Integral) for edge in box)
        height, width = self.input_shape_
        top, bottom = _span("top", "bottom", box[0], box[2], height, in_pixels)
        left, right = _span("left", "right", box[1], box[3], width, in_pixels)
        self.box_ = (top, left, bottom, right)
        return bottom - top, right - left

    def _transform_block(self, block: Pixels) -> Pixels:
        top, left, bottom, right = self.box_
        return block[:, top:bottom, left:right]


def _span(
    first: str, last: str, start: float, stop: float, side: int, in_pixels: bool
) -> tuple[int, int]:
    """Check two opposite edges of a box and return them in pixels, at least one apart."""
    limit, unit = (side, "in pixels") if in_pixels else (1, "as a share of the image")
    check_number(f"The {first} of region, {unit},", start, at_least=0, below=limit)
    check_number(f"The {last} of region, {unit},", stop, above=start, at_most=limit)
    start = min(round(start * side / limit), side - 1)
    return start, max(round(stop * side / limit), start + 1)
