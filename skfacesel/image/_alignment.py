"""Turn, scale and shift faces so that their eyes lie at fixed places."""

from collections.abc import Callable, Sequence
from numbers import Integral
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.utils.validation import check_is_fitted, validate_data

from skfacesel._validation import ParameterError, check_number
from skfacesel.image._base import ImagesOutMixin, ImageTransformer
from skfacesel.image._blocks import Size, as_sides
from skfacesel.image._decode import Pixels, resample
from skfacesel.image._input import ImageBatch, as_images

_LAYOUT = "an image or path, then the x and y of one eye and the x and y of the other"
# Bilinear interpolation alone starts to skip pixels beyond this reduction.
_LARGEST_PLAIN_REDUCTION = 1.5


class EyeAligner(ImagesOutMixin, ImageTransformer):
    """Turn, scale and shift each face so that its eyes are level and at fixed places.

    The eye positions are columns of ``X``, so they follow their images through shuffling and
    cross-validation. They are in pixels of the upright picture, x to the right and y down from
    the centre of the top left pixel. The images may have any sizes.

    Parameters
    ----------
    size : int or (int, int), default=128
        Side, or height and width, of the output.
    eye_distance : float, default=0.4
        Distance between the eyes in the output, as a share of its width.
    eye_height : float, default=0.38
        Distance of the eyes from the top of the output, as a share of its height.
    columns : sequence of five str or int, default=None
        Names or positions of the columns of ``X`` that hold the image or path, the x and y of
        the eye on the picture's left, and the x and y of the other. With None, ``X`` has just
        these five. For a face within 45 degrees of upright, either eye may come first.
    detector : callable, default=None
        Takes one grey image and returns the four coordinates. ``X`` is then images alone.
    image_shape : (int, int) or None, default=None
        With a ``detector``, the height and width of the images if they come as flat rows.

    Attributes
    ----------
    eyes_ : ndarray of shape (4,)
        The x and y of the left and of the right eye in the output.
    output_shape_ : (int, int)
        Height and width of the output.

    Examples
    --------
    >>> from skfacesel.datasets import make_faces
    >>> from skfacesel.image import EyeAligner
    >>> faces = make_faces(2, 3)
    >>> X = [(image, *eyes) for image, eyes in zip(faces.images, faces.eyes)]
    >>> EyeAligner(64).fit_transform(X).shape
    (6, 64, 64)
    """

    def __init__(
        self,
        size: Size = 128,
        *,
        eye_distance: float = 0.4,
        eye_height: float = 0.38,
        columns: Sequence[str | int] | None = None,
        detector: Callable[[Pixels], ArrayLike] | None = None,
        image_shape: tuple[int, int] | None = None,
    ) -> None:
        self.size = size
        self.eye_distance = eye_distance
        self.eye_height = eye_height
        self.columns = columns
        self.detector = detector
        self.image_shape = image_shape

    def fit(self, X: Any, y: Any = None) -> Self:
        """Check the parameters and the layout of ``X``; nothing is learnt.

        Parameters
        ----------
        X : DataFrame, object array or list of rows
            Images or paths with their eye positions; with a ``detector``, images in any form.
        y : ignored

        Returns
        -------
        self
        """
        height, width = as_sides("size", self.size)
        check_number("eye_distance", self.eye_distance, above=0, at_most=1)
        check_number("eye_height", self.eye_height, at_least=0, at_most=1)
        if self.detector is not None and not callable(self.detector):
            raise ParameterError(f"detector must be a callable or None; got {self.detector!r}.")
        unused = "image_shape" if self.detector is None else "columns"
        if getattr(self, unused) is not None:
            raise ParameterError(f"{unused} must be None when detector={self.detector!r}.")
        self._read(X, reset=True)
        middle, half, row = width / 2, self.eye_distance * width / 2, self.eye_height * height
        self.eyes_ = np.array([middle - half, row, middle + half, row]) - 0.5
        self.output_shape_ = (height, width)
        return self

    def transform(self, X: Any) -> Pixels:
        """Align each face; what lies outside its picture is filled from the edge.

        Parameters
        ----------
        X : DataFrame, object array or list of rows
            As in ``fit``.

        Returns
        -------
        ndarray of shape (n_images, height, width), float32
        """
        check_is_fitted(self, "output_shape_")
        images, positions = self._read(X, reset=False)
        aligned = np.empty((len(images), *self.output_shape_), np.float32)
        for index, pixels in enumerate(images):
            given = positions[index] if self.detector is None else self.detector(pixels.copy())
            eyes = _checked_eyes(given, pixels.shape, images.name(index))
            aligned[index] = _align(pixels, eyes, self.eyes_, self.output_shape_)
        return aligned

    def _read(self, X: Any, *, reset: bool) -> tuple[ImageBatch, list[tuple[Any, ...]]]:
        if self.detector is not None:
            return self._read_images(X, reset=reset), []
        names, table = _as_columns(X)
        if self.columns is None:
            if len(table) != 5:
                raise ValueError(
                    f"X has {len(table)} columns, but needs five: {_LAYOUT}. "
                    "Set columns to choose them from a wider table."
                )
            # Where order alone gives the columns their meaning, a changed order must be noticed.
            validate_data(self, X, reset=reset, skip_check_array=True)
        sources, *coordinates = table if self.columns is None else self._choose(names, table)
        return as_images(list(sources)), list(zip(*coordinates, strict=True))

    def _choose(self, names: list[Any], table: list[Any]) -> list[Any]:
        if not isinstance(self.columns, list | tuple) or len(self.columns) != 5:
            raise ParameterError(f"columns must name five: {_LAYOUT}; got {self.columns!r}.")
        by_key = dict(enumerate(table)) | {
            name: column
            for name, column in zip(names, table, strict=False)
            if not isinstance(name, Integral)
        }
        if missing := [key for key in self.columns if key not in by_key]:
            raise ValueError(f"X has no column {missing[0]!r}; it has {names or len(table)}.")
        return [by_key[key] for key in self.columns]


def _as_columns(X: Any) -> tuple[list[Any], list[Any]]:
    """Return the names, if there are any, and the columns of a frame or a sequence of rows."""
    if hasattr(X, "columns"):
        names = list(X.columns)
        if len(set(names)) < len(names):
            raise ValueError(f"The columns of X need different names; got {names}.")
        return names, [X[name].to_list() for name in names]
    is_table = isinstance(X, list | tuple) or (isinstance(X, np.ndarray) and X.ndim == 2)
    if not is_table or not all(isinstance(row, list | tuple) or np.ndim(row) == 1 for row in X):
        raise ValueError(f"Each row of X must hold {_LAYOUT}. For images alone, set a detector.")
    if len(X) == 0:
        raise ValueError("X is empty: at least 1 image is required.")
    for index, row in enumerate(X):
        if len(row) != len(X[0]):
            raise ValueError(f"Row {index} of X has {len(row)} items, but row 0 has {len(X[0])}.")
    return [], list(zip(*X, strict=True))


def _checked_eyes(given: Any, shape: tuple[int, ...], name: str) -> NDArray[np.complex128]:
    """Return the left and the right eye as x + iy."""
    try:
        points = np.array(given, dtype=np.float64, order="C").reshape(2, 2)
    except (TypeError, ValueError):
        raise ValueError(f"{name} needs four numbers for its eyes; got {given!r}.") from None
    if not ((points >= -0.5) & (points <= np.subtract(shape[::-1], 0.5))).all():
        raise ValueError(
            f"{name} has its eyes at (x, y) = {points.tolist()}, which is missing or outside its "
            f"width of {shape[1]} and height of {shape[0]}."
        )
    eyes = points.view(np.complex128).ravel()
    line = eyes[1] - eyes[0]
    if abs(line) < 1:
        raise ValueError(
            f"{name} has its eyes at {points.tolist()}, less than a pixel apart. "
            "Give pixels, not shares of the image."
        )
    # Annotations often start with the subject's own left eye; faces are seldom upside down.
    return eyes[::-1] if -line.real > abs(line.imag) else eyes


def _align(
    pixels: Pixels,
    eyes: NDArray[np.complex128],
    wanted: NDArray[np.float64],
    shape: tuple[int, int],
) -> Pixels:
    left, right = wanted.view(np.complex128)
    # The output's point p = x + iy shows the picture's point turn * p + origin.
    turn = (eyes[1] - eyes[0]) / (right - left)
    origin = eyes[0] - turn * left
    down, across = origin + 1j * turn * np.arange(shape[0]), turn * np.arange(shape[1])
    y, x = (
        np.add.outer(part(down).astype(np.float32), part(across).astype(np.float32))
        for part in (np.imag, np.real)
    )
    if (reduction := abs(turn)) > _LARGEST_PLAIN_REDUCTION:
        rows, height = _shrink_axis(y, pixels.shape[0], reduction)
        columns, width = _shrink_axis(x, pixels.shape[1], reduction)
        pixels = resample(pixels[rows, columns], (height, width))
    return _interpolate(pixels, y, x)


def _shrink_axis(positions: Pixels, side: int, reduction: float) -> tuple[slice, int]:
    """Return the span that the face needs and its length once shrunk; move the positions there."""
    start = max(0, int(positions.min() - 3 * reduction))
    stop = min(side, int(positions.max() + 3 * reduction) + 1)
    length = max(1, round((stop - start) / reduction))
    positions[:] = (positions + (0.5 - start)) * (length / (stop - start)) - 0.5
    return slice(start, stop), length


def _interpolate(pixels: Pixels, y: Pixels, x: Pixels) -> Pixels:
    """Sample bilinearly, repeating the edge; the positions are overwritten."""
    height, width = pixels.shape
    top, left = np.floor(y.clip(0, height - 1, out=y)), np.floor(x.clip(0, width - 1, out=x))
    y -= top
    x -= left
    places = top.astype(np.intp) * width + left.astype(np.intp)
    # A neighbour beyond the last row or column has weight 0, so any pixel may stand in for it.
    line = pixels.ravel()
    upper, upper_right, lower, lower_right = (
        line[min(offset, line.size - 1) :].take(places, mode="clip")
        for offset in (0, 1, width, width + 1)
    )
    upper += x * (upper_right - upper)
    lower += x * (lower_right - lower)
    return upper + y * (lower - upper)
