"""Histograms of local binary and ternary patterns."""

import math
from collections.abc import Iterable, Iterator
from itertools import product
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from skfacesel._validation import check_number, check_option
from skfacesel.image._blocks import Descriptor, Size, as_sides
from skfacesel.image._decode import Pixels
from skfacesel.image._input import ImageBatch

_SIGNS = {"lbp": ["lbp"], "ltp": ["ltp_upper", "ltp_lower"]}
# Smaller differences, as a share of the image's largest value, are rounding and count as ties.
_TIE = 4 * float(np.finfo(np.float32).eps)


class LocalPatternHistogram(Descriptor):
    """Describe images by histograms of local binary or ternary patterns on a grid.

    Each pixel is compared with points on a circle around it, one bit a point, anticlockwise from
    the right. Each uniform pattern, which has at most one run of ones, gets a bin, and all others
    share one: 59 bins for 8 points. Columns are named by cell and pattern, as in ``lbp_r2_c5_p15``
    and ``ltp_upper_r0_c0_other``.

    Parameters
    ----------
    method : {"lbp", "ltp"}, default="lbp"
        ``"lbp"`` sets a bit where the point is at least as bright as the centre. ``"ltp"`` makes
        two patterns, of the points that are brighter and darker by at least ``threshold``; it
        has twice the features and is less sensitive to noise.
    grid : int or (int, int), default=7
        Rows and columns of cells, each with its own histogram.
    radius : float, default=2
        Radius of the circle in pixels. Points between pixels are interpolated bilinearly, and
        those outside the image repeat its edge.
    n_points : int, default=8
        Points on the circle, from 2 to 16.
    threshold : float, default=0.1
        For ``"ltp"``, in standard deviations of each image's pixels.
    norm : {"hellinger", "l1"} or None, default="hellinger"
        None gives counts, ``"l1"`` shares of the cell, and ``"hellinger"`` the square roots of
        these, on which Euclidean distance and linear models compare histograms well.
    image_shape : (int, int) or None, default=None
        Height and width of the images if they come as flat rows; one side may be -1.

    Attributes
    ----------
    patterns_ : ndarray of shape (n_bins - 1,)
        The uniform patterns, in the order of their bins.
    grid_shape_ : (int, int)
        Rows and columns of cells.
    input_shape_ : (int, int)
        Height and width of the images.
    output_shape_ : (int,)
        Number of features.

    Examples
    --------
    >>> import numpy as np
    >>> from skfacesel.image import LocalPatternHistogram
    >>> images = np.random.default_rng(0).random((3, 64, 64))
    >>> LocalPatternHistogram(grid=4).fit_transform(images).shape
    (3, 944)
    """

    def __init__(
        self,
        method: Literal["lbp", "ltp"] = "lbp",
        *,
        grid: Size = 7,
        radius: float = 2,
        n_points: int = 8,
        threshold: float = 0.1,
        norm: Literal["hellinger", "l1"] | None = "hellinger",
        image_shape: tuple[int, int] | None = None,
    ) -> None:
        self.method = method
        self.grid = grid
        self.radius = radius
        self.n_points = n_points
        self.threshold = threshold
        self.norm = norm
        self.image_shape = image_shape

    def _prepare(self, images: ImageBatch) -> tuple[int, ...]:
        check_option("method", self.method, _SIGNS)
        check_option("norm", self.norm, ["hellinger", "l1", None])
        check_number("radius", self.radius, above=0, at_most=max(self.input_shape_))
        check_number("n_points", self.n_points, integer=True, at_least=2, at_most=16)
        check_number("threshold", self.threshold, above=0)
        self.grid_shape_ = as_sides("grid", self.grid)
        if np.greater(self.grid_shape_, self.input_shape_).any():
            raise ValueError(
                f"grid={self.grid!r} has more cells than images of shape {self.input_shape_} have "
                "pixels along a side."
            )
        self.patterns_ = _uniform_patterns(self.n_points)
        n_histograms = len(_SIGNS[self.method]) * math.prod(self.grid_shape_)
        return (n_histograms * (len(self.patterns_) + 1),)

    def _transform_block(self, block: Pixels) -> NDArray[np.number]:
        threshold = self.threshold if self.method == "ltp" else None
        codes = _pattern_codes(block, self.radius, self.n_points, threshold)
        n_bins = len(self.patterns_) + 1
        bin_of_code = np.full(1 << self.n_points, n_bins - 1)
        bin_of_code[self.patterns_] = np.arange(n_bins - 1)
        counts = _count_in_cells(bin_of_code.take(codes, mode="clip"), self.grid_shape_, n_bins)
        if self.norm is None:
            return counts
        shares = np.divide(counts, counts.sum(axis=-1, keepdims=True), dtype=np.float32)
        return shares if self.norm == "l1" else np.sqrt(shares)

    def _feature_names(self) -> Iterable[str]:
        bins = [*(f"p{pattern}" for pattern in self.patterns_), "other"]
        columns = product(_SIGNS[self.method], np.ndindex(self.grid_shape_), bins)
        return (f"{sign}_r{row}_c{column}_{name}" for sign, (row, column), name in columns)


def _uniform_patterns(n_points: int) -> NDArray[np.intp]:
    codes = np.arange(1 << n_points)
    turned = (codes >> 1) | ((codes & 1) << (n_points - 1))
    return np.flatnonzero(np.bitwise_count(codes ^ turned) <= 2)


def _pattern_codes(
    block: Pixels, radius: float, n_points: int, threshold: float | None
) -> NDArray[np.unsignedinteger]:
    """Return (n, 1, h, w) binary codes, or with a threshold (n, 2, h, w) upper and lower ones."""
    peaks = np.abs(block).max(axis=(1, 2), keepdims=True)
    block = np.divide(block, np.where(peaks > 0, peaks, 1))
    rim = math.ceil(radius)
    padded = np.pad(block, [(0, 0), (rim, rim), (rim, rim)], mode="edge")
    tests: list[tuple[np.ufunc, NDArray[np.floating]]]
    if threshold is None:
        tests = [(np.greater_equal, padded - _TIE)]
    else:
        gaps = np.maximum(float(threshold) * block.std(axis=(1, 2), keepdims=True) - _TIE, _TIE)
        tests = [(np.greater_equal, padded + gaps), (np.less_equal, padded - gaps)]
    codes = np.zeros((len(tests), *padded.shape), np.uint8 if n_points <= 8 else np.uint16)
    # With the block as one line of pixels, each neighbour is a shift and every pass is contiguous.
    reach = rim * (padded.shape[2] + 1)
    centres = slice(reach, padded.size - reach)
    for points in _circle(padded, centres, radius, n_points):
        for code, (compare, bound) in zip(codes, tests, strict=True):
            line = code.ravel()[centres]
            line += line
            line += compare(points, bound.ravel()[centres]).view(np.uint8)
    return codes.swapaxes(0, 1)[..., rim:-rim, rim:-rim]


def _circle(padded: Pixels, centres: slice, radius: float, n_points: int) -> Iterator[Pixels]:
    """Yield the brightness at each point of the centres' circles, the highest bit's first."""
    line, width = padded.ravel(), padded.shape[2]
    for point in reversed(range(n_points)):
        angle = 2 * math.pi * point / n_points
        rows, columns = _taps(-radius * math.sin(angle)), _taps(radius * math.cos(angle))
        terms = []
        for (row, row_weight), (column, column_weight) in product(rows, columns):
            pixels = line[centres.start + row * width + column :][: centres.stop - centres.start]
            weight = row_weight * column_weight
            terms.append(pixels if weight == 1 else weight * pixels)
        for term in terms[1:]:
            terms[0] += term
        yield terms[0]


def _taps(offset: float) -> list[tuple[int, float]]:
    """Return the pixels and weights of linear interpolation, at scikit-image's five decimals."""
    whole, part = divmod(round(float(offset), 5), 1)
    return [(int(whole), 1 - part), (int(whole) + 1, part)] if part else [(int(whole), 1)]


def _count_in_cells(bins: NDArray[np.intp], grid: tuple[int, int], n_bins: int) -> NDArray[np.intp]:
    """Turn (..., h, w) bin numbers, which are overwritten, into (maps * cells, n_bins) counts."""
    height, width = bins.shape[-2:]
    bins = bins.reshape(-1, height, width)
    rows, columns = np.arange(height) * grid[0] // height, np.arange(width) * grid[1] // width
    per_map = math.prod(grid) * n_bins
    bins += np.add.outer(rows * grid[1] * n_bins, columns * n_bins)
    bins += per_map * np.arange(len(bins)).reshape(-1, 1, 1)
    return np.bincount(bins.ravel(), minlength=len(bins) * per_map).reshape(-1, n_bins)
