"""What all image transformers share."""

from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from skfacesel._validation import ParameterError, check_table
from skfacesel.image._input import ImageBatch, as_images, holds_images


class ImageTransformer(TransformerMixin, BaseEstimator):
    """A transformer whose input is images in any form, or flat rows with ``image_shape``."""

    image_shape: tuple[int, int] | None

    def _read_images(self, X: Any, *, reset: bool) -> ImageBatch:
        """Validate the input of ``fit`` (``reset=True``) or ``transform`` without decoding it."""
        if reset:
            self.__dict__.pop("n_features_in_", None)
            self.__dict__.pop("feature_names_in_", None)
        if self.image_shape is None:
            return as_images(X)
        _check_image_shape(self.image_shape)
        if holds_images(X):
            return as_images(X)
        # In transform, each image is checked for NaN as it is read.
        rows = check_table(self, X, reset=reset, ensure_all_finite=reset)
        if rows.dtype.kind not in "biuf":  # scikit-learn lets some columns of text through.
            rows = check_table(self, X, reset=reset, dtype=np.float64)
        return ImageBatch(_fold(rows, self.image_shape))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.three_d_array = True
        tags.transformer_tags.preserves_dtype = ["float32"]
        return tags


class ImagesOutMixin:
    """A step that returns images: it has no ``set_output``, but lets a Pipeline name its output."""

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options | {"auto_wrap_output_keys": None})

    def get_feature_names_out(self, input_features: ArrayLike | None = None) -> NDArray[Any]:
        """Name the output as one column of images, so that later steps can name their features.

        Parameters
        ----------
        input_features : ignored

        Returns
        -------
        ndarray of shape (1,), of str objects
        """
        check_is_fitted(self, "output_shape_")
        return np.array(["image"], dtype=object)


def _check_image_shape(shape: Any) -> None:
    if not (
        isinstance(shape, tuple | list)
        and list(shape[2:]) in ([], [1], [3], [4])
        and len(shape) >= 2
        and all(isinstance(side, Integral) and (int(side) > 0 or side == -1) for side in shape)
        and shape.count(-1) <= 1
    ):
        raise ParameterError(
            "image_shape must be None, (height, width) or (height, width, 1, 3 or 4), "
            f"with positive integers or one -1; got {shape!r}."
        )


def _fold(rows: NDArray[Any], shape: tuple[int, ...]) -> NDArray[Any]:
    try:
        return rows.reshape(len(rows), *shape)
    except ValueError:
        raise ValueError(
            f"X has {rows.shape[1]} feature(s) in each row, which do not fit image_shape={shape}."
        ) from None
