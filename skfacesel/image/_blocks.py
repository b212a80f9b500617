"""Base classes of the steps that work through images of one size, a block at a time."""

import math
from abc import ABCMeta, abstractmethod
from collections.abc import Iterable, Iterator
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.utils.validation import check_is_fitted

from skfacesel._validation import check_number
from skfacesel.image._base import ImageTransformer
from skfacesel.image._decode import Pixels
from skfacesel.image._input import ImageBatch

Size = int | tuple[int, int]


def as_sides(name: str, size: Any) -> tuple[int, int]:
    """Read a parameter that is one positive integer for both axes, or one for each."""
    down, across = size if isinstance(size, tuple | list) and len(size) == 2 else (size, size)
    for side in (down, across):
        check_number(name, side, integer=True, at_least=1)
    return int(down), int(across)


class BlockTransformer(ImageTransformer, metaclass=ABCMeta):
    """A step whose working memory is one block of images, small enough to stay in cache."""

    _block_pixels = 1 << 16

    @abstractmethod
    def _prepare(self, images: ImageBatch) -> tuple[int, ...]:
        """Check the parameters, learn what is needed, and return the shape of one result."""

    @abstractmethod
    def _transform_block(self, block: Pixels) -> NDArray[Any]:
        """Transform (n, h, w) pixels, which may be overwritten."""

    def fit(self, X: Any, y: Any = None) -> Self:
        """Check the parameters and fit the step to images of this size.

        Parameters
        ----------
        X : images
            An array (n, h, w) or (n, h, w, 1|3|4); a sequence of arrays, Pillow images or paths;
            or flat rows, with ``image_shape``. All must have one size.
        y : ignored

        Returns
        -------
        self
        """
        images = self._read_images(X, reset=True)
        height, width = images[0].shape
        self.input_shape_ = (height, width)
        self.output_shape_ = self._prepare(images)
        return self

    def transform(self, X: Any) -> Pixels:
        """Transform each image.

        Parameters
        ----------
        X : images
            In any form that ``fit`` takes, and of the size that it saw.

        Returns
        -------
        ndarray of shape (n_images, *output_shape_), float32
        """
        check_is_fitted(self, "output_shape_")
        images = self._read_images(X, reset=False)
        results = np.empty((len(images), *self.output_shape_), np.float32)
        start = 0
        for block in self._blocks(images):
            stop = start + len(block)
            results[start:stop] = self._transform_block(block).reshape(-1, *self.output_shape_)
            start = stop
        return results

    def _blocks(self, images: ImageBatch) -> Iterator[Pixels]:
        n_images = max(1, self._block_pixels // math.prod(self.input_shape_))
        return (part.stack(self.input_shape_) for part in images.split(n_images))


class Descriptor(BlockTransformer):
    """A step from images to a table with named columns."""

    @abstractmethod
    def _feature_names(self) -> Iterable[str]: ...

    def get_feature_names_out(self, input_features: ArrayLike | None = None) -> NDArray[Any]:
        """Name the columns of the output.

        Parameters
        ----------
        input_features : ignored

        Returns
        -------
        ndarray of shape (n_features,), of str objects
        """
        check_is_fitted(self, "output_shape_")
        return np.array(list(self._feature_names()), dtype=object)
