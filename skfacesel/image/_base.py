"""What all image transformers share."""

from typing import Any

from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import validate_data

from skfacesel.image._input import ImageBatch, as_images


class ImageTransformer(TransformerMixin, BaseEstimator):
    """A transformer whose input is images in any form, or flat rows with ``image_shape``."""

    image_shape: tuple[int, int] | None

    def _read_images(self, X: Any, *, reset: bool) -> ImageBatch:
        """Validate the input of ``fit`` (``reset=True``) or ``transform`` without decoding it."""
        if self.image_shape is None:
            return as_images(X)
        rows = validate_data(self, X, reset=reset, ensure_all_finite=False)
        images = as_images(rows.reshape(len(rows), *self.image_shape))
        if reset:
            images.stack()
        return images

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.three_d_array = True
        tags.transformer_tags.preserves_dtype = ["float32"]
        return tags
