"""The discrete cosine transform of overlapping windows."""

from collections.abc import Iterable
from itertools import product

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.fft import dct

from skfacesel._validation import ParameterError, check_flag, check_number
from skfacesel.image._blocks import Descriptor, Size, as_sides
from skfacesel.image._decode import Pixels
from skfacesel.image._input import ImageBatch


class SlidingDCT(Descriptor):
    """Describe images by the orthonormal DCT-II of overlapping windows.

    Columns are ordered and named by the window's row and column, then by the vertical and
    horizontal frequency, as in ``dct_r2_c5_u0_v1``.

    Parameters
    ----------
    window : int or (int, int), default=8
        Side, or height and width, of a window in pixels.
    step : int, (int, int) or None, default=None
        Pixels from one window to the next; None is half a window. Windows start at the top left
        corner, and only those that fit whole are taken.
    max_frequency : int or None, default=None
        Keep the coefficients with ``u + v <= max_frequency``; None keeps all.
    keep_dc : bool, default=True
        Whether to keep the coefficient (0, 0), which holds the window's brightness.
    image_shape : (int, int) or None, default=None
        Height and width of the images if they come as flat rows; one side may be -1.

    Attributes
    ----------
    frequencies_ : ndarray of shape (n_coefficients, 2)
        The (u, v) that are kept of each window.
    grid_shape_ : (int, int)
        Rows and columns of windows.
    window_, step_, input_shape_ : (int, int)
        Height and width of a window, a step and an image.
    output_shape_ : (int,)
        Number of features.

    Examples
    --------
    >>> import numpy as np
    >>> from skfacesel.image import SlidingDCT
    >>> sliding = SlidingDCT(8, max_frequency=2, keep_dc=False)
    >>> sliding.fit_transform(np.ones((3, 32, 32))).shape, sliding.grid_shape_
    ((3, 245), (7, 7))
    """

    def __init__(
        self,
        window: Size = 8,
        step: Size | None = None,
        *,
        max_frequency: int | None = None,
        keep_dc: bool = True,
        image_shape: tuple[int, int] | None = None,
    ) -> None:
        self.window = window
        self.step = step
        self.max_frequency = max_frequency
        self.keep_dc = keep_dc
        self.image_shape = image_shape

    def _prepare(self, images: ImageBatch) -> tuple[int, ...]:
        check_number("max_frequency", self.max_frequency, integer=True, at_least=0, also=[None])
        check_flag("keep_dc", self.keep_dc)
        self.window_ = as_sides("window", self.window)
        halves = [max(1, side // 2) for side in self.window_]
        self.step_ = as_sides("step", halves if self.step is None else self.step)
        room = np.subtract(self.input_shape_, self.window_)
        if room.min() < 0:
            raise ValueError(
                f"window={self.window!r} does not fit in images of shape {self.input_shape_}."
            )
        n_rows, n_columns = (room // self.step_ + 1).tolist()
        self.grid_shape_ = (n_rows, n_columns)
        sums = np.indices(self.window_).sum(axis=0)
        highest = sums.max() if self.max_frequency is None else self.max_frequency
        self.frequencies_ = np.argwhere((sums >= (0 if self.keep_dc else 1)) & (sums <= highest))
        if len(self.frequencies_) == 0:
            raise ParameterError(
                "keep_dc=False leaves no coefficient: raise max_frequency or window."
            )
        return (n_rows * n_columns * len(self.frequencies_),)

    def _transform_block(self, block: Pixels) -> Pixels:
        (height, width), (down, across) = self.window_, self.step_
        u, v = self.frequencies_.T
        n_u, n_v = u.max() + 1, v.max() + 1
        # The windows of one row share their vertical transform.
        bands = sliding_window_view(block, height, axis=1)[:, ::down].mT
        bands = _cosines(height)[:n_u] @ bands
        windows = sliding_window_view(bands, width, axis=3)[:, :, :, ::across].swapaxes(2, 3)
        spectra = (_rows(windows) @ _cosines(width)[:n_v].T).reshape(-1, n_u * n_v)
        return spectra if len(u) == n_u * n_v else spectra.take(u * n_v + v, axis=1, mode="clip")

    def _feature_names(self) -> Iterable[str]:
        columns = product(np.ndindex(self.grid_shape_), self.frequencies_.tolist())
        return (f"dct_r{row}_c{column}_u{u}_v{v}" for (row, column), (u, v) in columns)


def _cosines(side: int) -> Pixels:
    return dct(np.eye(side), axis=0, norm="ortho").astype(np.float32)


def _rows(windows: Pixels) -> Pixels:
    """Copy the runs along the last axis into a matrix, each as one item, which is far quicker."""
    width = windows.shape[-1]
    runs = windows.view(f"V{width * windows.itemsize}")
    return np.ascontiguousarray(runs).view(np.float32).reshape(-1, width)
