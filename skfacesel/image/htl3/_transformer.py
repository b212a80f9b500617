"""The scikit-learn estimator around the HT-L3 network."""

import math
from collections.abc import Iterator, Sequence
from typing import Any, Literal, Self

import numpy as np
from joblib import effective_n_jobs
from numpy.typing import ArrayLike, NDArray
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted

from skfacesel._blas import one_blas_thread
from skfacesel._parallel import map_tasks
from skfacesel._validation import check_flag, check_number, check_option
from skfacesel.image._base import ImageTransformer
from skfacesel.image._input import ImageBatch
from skfacesel.image.htl3._canvas import draw, margins
from skfacesel.image.htl3._model import (
    Layer,
    Model,
    Normalization,
    as_model,
    field_and_step,
    output_shape,
)
from skfacesel.image.htl3._network import extract
from skfacesel.image.htl3._whitening import apply_whitening, learn_whitening

# Enough to fill the layers' groups, and few enough for Ctrl-C and the progress bar.
_PIXELS_PER_TASK, _IMAGES_PER_TASK = 16 * 200 * 200, 64
_MAX_SIDE = 16_384


class HTL3Transformer(ImageTransformer):
    """Turn images into the random convolutional features of Cox and Pinto (2011).

    The defaults are the published model, with 25,600 features. Only ``whiten`` learns anything.

    Parameters
    ----------
    model : {"ht-l3-1", "l3-prime", "faces"} or sequence, default="ht-l3-1"
        A preset, or one :class:`~skfacesel.image.htl3.Normalization` followed by at least one
        :class:`~skfacesel.image.htl3.Layer`.
    image_size : int, (int, int) or None, default=200
        Side, or height and width, of the canvas to which every image is resized. With None the
        canvas has the size of the images, which must all be alike.
    margin : float, default=0.0
        Share of the canvas's side left on each side of the image and filled from the image's
        edge; less than 0.5. Tightly cropped faces gain much from 0.15 to 0.3.
    mirror : bool, default=False
        Whether to average each image's features with those of its mirror image.
    whiten : bool, default=False
        Whether to centre the features, decorrelate the channels and bring each cell to about unit
        length. The means and the matrix are learnt in ``fit``, without labels.
    rescale : bool, default=True
        Whether to stretch each image's grey levels to [0, 1].
    image_shape : (int, int) or None, default=None
        Height and width of the images if they come as flat rows; one side may be -1.
    random_state : int, RandomState or None, default=42
        Seed of the filters.
    n_jobs : int or None, default=None
        Number of workers, which are threads unless a joblib backend is set.
    verbose : bool, default=False
        Whether to show a progress bar.

    Attributes
    ----------
    model_ : tuple
        The model's normalisation and layers.
    seed_ : int
        The seed from which every layer draws its filters.
    canvas_shape_ : (int, int)
        Height and width of the canvas.
    output_shape_ : (int, int, int)
        Rows, columns and channels of an image's features, which are flattened in that order.
    mean_ : ndarray of shape (n_cells, n_channels) or None
        The mean of the training images' features; None without ``whiten``.
    whitening_ : ndarray of shape (n_channels, n_channels) or None
        The matrix that decorrelates the channels; None without ``whiten``.
    n_features_in_ : int
        Width of the flat rows seen in ``fit``; only with ``image_shape``.

    Examples
    --------
    >>> import numpy as np
    >>> from skfacesel import HTL3Transformer
    >>> images = np.random.default_rng(0).random((2, 112, 92))
    >>> htl3 = HTL3Transformer(margin=0.2).fit(images)
    >>> htl3.transform(images).shape, htl3.output_shape_
    ((2, 25600), (10, 10, 256))
    """

    mean_: NDArray[np.float32] | None
    whitening_: NDArray[np.float32] | None

    def __init__(
        self,
        model: str | Sequence[Normalization | Layer] = "ht-l3-1",
        *,
        image_size: int | tuple[int, int] | None = 200,
        margin: float = 0.0,
        mirror: bool = False,
        whiten: bool = False,
        rescale: bool = True,
        image_shape: tuple[int, int] | None = None,
        random_state: int | np.random.RandomState | None = 42,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.model = model
        self.image_size = image_size
        self.margin = margin
        self.mirror = mirror
        self.whiten = whiten
        self.rescale = rescale
        self.image_shape = image_shape
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose

    def fit(self, X: Any, y: Any = None) -> Self:
        """Fix the filters and the size of the output, and learn the whitening if asked to.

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
        images = self._prepare(X)
        if self.whiten:
            self.mean_, self.whitening_ = learn_whitening(self._features(images))
        return self

    def fit_transform(self, X: Any, y: Any = None) -> NDArray[np.float32]:
        """Fit, and return the features, from one pass over the images.

        Parameters
        ----------
        X : images
            In any form that ``fit`` takes.
        y : ignored

        Returns
        -------
        ndarray of shape (n_images, n_features), float32
        """
        features = self._features(self._prepare(X))
        if self.whiten:
            self.mean_, self.whitening_ = learn_whitening(features)
        return self._finish(features)

    def _prepare(self, X: Any) -> ImageBatch:
        model = as_model(self.model)
        check_number("margin", self.margin, at_least=0, below=0.5)
        check_flag("mirror", self.mirror)
        check_flag("whiten", self.whiten)
        check_flag("rescale", self.rescale)
        check_number("n_jobs", self.n_jobs, integer=True, also=[None])
        seed, shape = _as_seed(self.random_state), _as_shape(self.image_size)
        images = self._read_images(X, reset=True)
        if shape is None:
            shape = images[0].shape
            _check_size(images.name(0), shape, model)
        else:
            _check_size(f"image_size={self.image_size!r}", shape, model)
        self.model_, self.seed_, self.canvas_shape_ = model, seed, shape
        self.output_shape_ = output_shape(model, shape)
        self.mean_ = self.whitening_ = None
        return images

    def transform(self, X: Any) -> NDArray[np.float32]:
        """Compute the features.

        Parameters
        ----------
        X : images
            In any form that ``fit`` takes. Files are read by the workers, a few at a time.

        Returns
        -------
        ndarray of shape (n_images, n_features), float32
        """
        check_is_fitted(self)
        return self._finish(self._features(self._read_images(X, reset=False)))

    def _features(self, images: ImageBatch) -> NDArray[np.float32]:
        """Return the network's output, of shape (image, cell, channel)."""
        size = self._task_size(len(images))
        features = np.empty((len(images), math.prod(self.output_shape_)), np.float32)
        progress = "HT-L3" if self.verbose else None
        parts = map_tasks(self._extract, images.split(size), n_jobs=self.n_jobs, progress=progress)
        for index, part in enumerate(parts):
            features[index * size : (index + 1) * size] = part
        return features.reshape(len(images), -1, self.output_shape_[2])

    def _finish(self, features: NDArray[np.float32]) -> NDArray[np.float32]:
        if self.mean_ is not None and self.whitening_ is not None:
            apply_whitening(features, self.mean_, self.whitening_)
        return features.reshape(len(features), -1)

    def _task_size(self, n_images: int) -> int:
        """Return a number of images per task that keeps all workers busy to the end."""
        largest = min(math.ceil(_PIXELS_PER_TASK / math.prod(self.canvas_shape_)), _IMAGES_PER_TASK)
        per_worker = math.ceil(n_images / effective_n_jobs(self.n_jobs))
        return math.ceil(per_worker / math.ceil(per_worker / largest))

    def _extract(self, images: ImageBatch) -> NDArray[np.float32]:
        n_views = 2 if self.mirror else 1
        features = np.empty((len(images) * n_views, *self.output_shape_), np.float32)
        with one_blas_thread():
            extract(self._canvases(images), self.model_, self.seed_, features)
        if self.mirror:
            features = (features[::2] + features[1::2]) / 2
        return features.reshape(len(images), -1)

    def _canvases(self, images: ImageBatch) -> Iterator[NDArray[np.float64]]:
        for index, pixels in enumerate(images):
            if self.image_size is None and pixels.shape != self.canvas_shape_:
                _check_size(images.name(index), pixels.shape, self.model_)
                raise ValueError(
                    f"{images.name(index)} has shape {pixels.shape}, but fit saw "
                    f"{self.canvas_shape_}. Set image_size to bring all images to one size."
                )
            canvas = draw(pixels, self.canvas_shape_, self.margin, self.rescale)
            yield canvas
            if self.mirror:
                yield canvas[:, ::-1]

    def get_feature_names_out(self, input_features: ArrayLike | None = None) -> NDArray[Any]:
        """Name each feature by its row, column and filter, as in ``htl3_r2_c9_f255``.

        Parameters
        ----------
        input_features : ignored

        Returns
        -------
        ndarray of shape (n_features,), of str objects
        """
        check_is_fitted(self)
        cells = [f"htl3_r{row}_c{column}" for row, column in np.ndindex(self.output_shape_[:2])]
        filters = [f"_f{index}" for index in range(self.output_shape_[2])]
        return np.array([cell + suffix for cell in cells for suffix in filters], dtype=object)

    def receptive_fields(self, relative_to: Literal["canvas", "image"] = "canvas") -> NDArray[Any]:
        """Return the box that each feature sees; with ``mirror`` it also sees the mirrored box.

        Parameters
        ----------
        relative_to : {"canvas", "image"}, default="canvas"
            ``"canvas"`` gives pixels, for ``canvas[top:bottom, left:right]``. ``"image"`` gives
            shares of the height and width of the image as it was passed in; these lie outside
            [0, 1] where a box reaches into the margin.

        Returns
        -------
        ndarray of shape (n_features, 4)
            Top, left, bottom and right.
        """
        check_is_fitted(self)
        check_option("relative_to", relative_to, ["canvas", "image"])
        field, step = field_and_step(self.model_)
        corners = step * np.indices(self.output_shape_)[:2].reshape(2, -1).T
        boxes = np.hstack([corners, corners + field])
        if relative_to == "canvas":
            return boxes
        origin = np.tile(margins(self.canvas_shape_, self.margin), 2)
        return (boxes - origin) / (np.tile(self.canvas_shape_, 2) - 2 * origin)

    def __sklearn_is_fitted__(self) -> bool:
        # A fit that stopped at a damaged file must not pass on unwhitened features.
        return hasattr(self, "whitening_") and (self.whitening_ is not None or not self.whiten)


def _as_seed(random_state: Any) -> int:
    if random_state is None or isinstance(random_state, np.random.RandomState):
        return int(check_random_state(random_state).randint(2**31 - 1))
    check_number("random_state", random_state, integer=True, at_least=0, below=2**32)
    return int(random_state)


def _as_shape(size: Any) -> tuple[int, int] | None:
    if size is None:
        return None
    height, width = size if isinstance(size, tuple | list) and len(size) == 2 else (size, size)
    for side in (height, width):
        check_number("image_size", side, integer=True, at_least=1, at_most=_MAX_SIDE)
    return int(height), int(width)


def _check_size(subject: str, shape: tuple[int, ...], model: Model) -> None:
    field, _ = field_and_step(model)
    if min(shape) < field:
        raise ValueError(
            f"{subject} is too small: the model needs at least {field} x {field} pixels and gets "
            f"{shape[0]} x {shape[1]}. Set image_size to {field} or more."
        )
