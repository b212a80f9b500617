"""Pixels as features: masking the background, and laying each image out as a row."""

import math
from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_array, check_is_fitted

from skfacesel._validation import check_number
from skfacesel.image._base import ImagesOutMixin
from skfacesel.image._blocks import BlockTransformer, Descriptor
from skfacesel.image._decode import Pixels
from skfacesel.image._input import ImageBatch


class MeanFaceMask(ImagesOutMixin, BlockTransformer):
    """Set to zero the pixels that are dark in the mean training image.

    For aligned faces on a dark background this leaves an oval of face and neck.

    Parameters
    ----------
    threshold : float, default=0.1
        Pixels are kept where the mean face reaches this share of its brightest level, counted
        from zero, or from its darkest level if that is negative.
    image_shape : (int, int) or None, default=None
        Height and width of the images if they come as flat rows; one side may be -1.

    Attributes
    ----------
    mean_face_ : ndarray of shape (height, width)
        The mean of the training images.
    mask_ : ndarray of shape (height, width)
        True where pixels are kept.
    input_shape_, output_shape_ : (int, int)
        Height and width of the images.

    Examples
    --------
    >>> from skfacesel.image import MeanFaceMask
    >>> MeanFaceMask().fit([[[0.0, 0.9, 0.5]], [[0.1, 0.7, 0.3]]]).mask_
    array([[False,  True,  True]])
    """

    def __init__(
        self, threshold: float = 0.1, *, image_shape: tuple[int, int] | None = None
    ) -> None:
        self.threshold = threshold
        self.image_shape = image_shape

    def _prepare(self, images: ImageBatch) -> tuple[int, ...]:
        check_number("threshold", self.threshold, at_least=0, at_most=1)
        total = np.zeros(self.input_shape_)
        for block in self._blocks(images):
            total += block.sum(axis=0)
        self.mean_face_ = total / len(images)
        brightness = self.mean_face_ - self.mean_face_.min(initial=0)
        self.mask_ = brightness >= self.threshold * brightness.max()
        return self.input_shape_

    def _transform_block(self, block: Pixels) -> Pixels:
        block *= self.mask_.astype(np.float32)
        return block


class Flattener(Descriptor):
    """Lay each image out as one row, for ``PCA`` and other steps that take tables.

    Columns are named by row and column, as in ``pixel_r3_c17``.

    Parameters
    ----------
    image_shape : (int, int) or None, default=None
        Height and width of the images if they come as flat rows; one side may be -1.

    Attributes
    ----------
    input_shape_ : (int, int)
        Height and width of the images.
    output_shape_ : (int,)
        Number of pixels.

    Examples
    --------
    >>> import numpy as np
    >>> from sklearn.decomposition import PCA
    >>> from skfacesel.image import Flattener
    >>> flattener = Flattener()
    >>> rows = flattener.fit_transform(np.random.default_rng(0).random((10, 28, 23)))
    >>> eigenfaces = flattener.inverse_transform(PCA(4).fit(rows).components_)
    >>> rows.shape, eigenfaces.shape
    ((10, 644), (4, 28, 23))
    """

    def __init__(self, *, image_shape: tuple[int, int] | None = None) -> None:
        self.image_shape = image_shape

    def _prepare(self, images: ImageBatch) -> tuple[int, ...]:
        return (math.prod(self.input_shape_),)

    def _transform_block(self, block: Pixels) -> Pixels:
        return block

    def _feature_names(self) -> Iterable[str]:
        return (f"pixel_r{row}_c{column}" for row, column in np.ndindex(self.input_shape_))

    def inverse_transform(self, X: ArrayLike) -> Pixels:
        """Fold rows, such as principal components, back into images.

        Parameters
        ----------
        X : array-like of shape (n_images, n_pixels)

        Returns
        -------
        ndarray of shape (n_images, height, width), float32
        """
        check_is_fitted(self, "output_shape_")
        rows: Pixels = check_array(X, dtype=np.float32, copy=True)
        if rows.shape[1:] != self.output_shape_:
            raise ValueError(
                f"X has {rows.shape[1]} columns, but images of shape {self.input_shape_} have "
                f"{self.output_shape_[0]} pixels."
            )
        return rows.reshape(-1, *self.input_shape_)
