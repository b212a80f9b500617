"""Histogram equalisation and the Tan-Triggs chain."""

import math
from functools import lru_cache
from typing import Literal

import numpy as np
from scipy.ndimage import gaussian_filter1d

from skfacesel._validation import ParameterError, check_number, check_option
from skfacesel.image._base import ImagesOutMixin
from skfacesel.image._blocks import BlockTransformer
from skfacesel.image._decode import Pixels
from skfacesel.image._input import ImageBatch

_LEVELS = 256
_STRIPE = 32
# Without a floor, the rounding noise of a flat background would set the image's contrast.
_FAINTEST_EDGE = 1e-5


class IlluminationNormalizer(ImagesOutMixin, BlockTransformer):
    """Reduce the effect of lighting, each image on its own.

    Parameters
    ----------
    method : {"tan-triggs", "equalize"}, default="tan-triggs"
        ``"tan-triggs"`` (Tan and Triggs 2010) applies a gamma curve, a difference of Gaussians
        and a robust scaling of contrast. It removes shading and most shadows, and gives values
        between ``-tau`` and ``tau``. ``"equalize"`` replaces each pixel by the share of the
        image's pixels that are no brighter, which undoes exposure but not side light.
    gamma : float, default=0.2
        Exponent of the gamma curve, in (0, 1]. This and the next three are for Tan-Triggs only.
    sigmas : (float, float), default=(1.0, 2.0)
        Widths of the inner and outer Gaussian in pixels, suited to faces of about 128 pixels.
    alpha : float, default=0.1
        Exponent of the mean that measures contrast; small values ignore highlights.
    tau : float, default=10.0
        Bound on the output.
    image_shape : (int, int) or None, default=None
        Height and width of the images if they come as flat rows; one side may be -1.

    Attributes
    ----------
    input_shape_, output_shape_ : (int, int)
        Height and width of the images.

    Examples
    --------
    >>> from skfacesel.image import IlluminationNormalizer
    >>> IlluminationNormalizer("equalize").fit_transform([[[0.1, 0.2, 0.2, 0.9]]])
    array([[[0.25, 0.75, 0.75, 1.  ]]], dtype=float32)
    """

    def __init__(
        self,
        method: Literal["tan-triggs", "equalize"] = "tan-triggs",
        *,
        gamma: float = 0.2,
        sigmas: tuple[float, float] = (1.0, 2.0),
        alpha: float = 0.1,
        tau: float = 10.0,
        image_shape: tuple[int, int] | None = None,
    ) -> None:
        self.method = method
        self.gamma = gamma
        self.sigmas = sigmas
        self.alpha = alpha
        self.tau = tau
        self.image_shape = image_shape

    def _prepare(self, images: ImageBatch) -> tuple[int, ...]:
        check_option("method", self.method, ["tan-triggs", "equalize"])
        check_number("gamma", self.gamma, above=0, at_most=1)
        check_number("alpha", self.alpha, at_least=0.01, at_most=2)
        check_number("tau", self.tau, above=0)
        if not isinstance(self.sigmas, tuple | list) or len(self.sigmas) != 2:
            raise ParameterError(f"sigmas must be (inner, outer); got {self.sigmas!r}.")
        check_number("sigmas[0]", self.sigmas[0], above=0)
        check_number("sigmas[1]", self.sigmas[1], above=self.sigmas[0], at_most=100)
        return self.input_shape_

    def _transform_block(self, block: Pixels) -> Pixels:
        if self.method == "equalize":
            return _equalize(block)
        # An image with negative values has no black of its own, so its darkest pixel serves.
        block -= block.min(axis=(1, 2), keepdims=True, initial=0)
        # The filter ignores offset and scale; removing them keeps a flat image exactly zero.
        curved = _stretch(_power(block, self.gamma))
        inner, outer = self.sigmas
        edges = _blur(curved, inner) - _blur(curved, outer)
        return _equalize_contrast(edges, float(self.alpha), float(self.tau))


def _stretch(block: Pixels) -> Pixels:
    """Map each image to [0, 1], in place."""
    block -= block.min(axis=(1, 2), keepdims=True)
    peaks = block.max(axis=(1, 2), keepdims=True)
    block /= np.where(peaks > 0, peaks, 1)
    return block


def _equalize(block: Pixels) -> Pixels:
    bins = (_stretch(block) * (_LEVELS - 1) + 0.5).astype(np.intp)
    bins += _LEVELS * np.arange(len(block)).reshape(-1, 1, 1)
    counts = np.bincount(bins.ravel(), minlength=len(block) * _LEVELS).reshape(-1, _LEVELS)
    shares = counts.cumsum(axis=1) / block[0].size
    return shares.astype(np.float32).take(bins, mode="clip")


def _power(values: Pixels, exponent: float) -> Pixels:
    """Raise non-negative values to a power; numpy vectorises exp and log more widely than pow."""
    with np.errstate(divide="ignore"):
        logs = np.log(values)
    logs *= exponent
    return np.exp(logs, out=logs)


@lru_cache(maxsize=8)
def _gaussian_band(sigma: float) -> Pixels:
    """Return the matrix that blurs a stripe of rows, given these and a rim on either side."""
    rim = math.ceil(4 * sigma)
    identity = np.eye(_STRIPE + 2 * rim, dtype=np.float32)
    return gaussian_filter1d(identity, sigma, axis=0, mode="constant")[rim:-rim]


def _blur(block: Pixels, sigma: float) -> Pixels:
    """Filter with repeated edges; as matrix products this is much quicker than SciPy's loops."""
    band = _gaussian_band(sigma)
    rim = (band.shape[1] - _STRIPE) // 2
    padded = np.pad(block, [(0, 0), (rim, rim), (rim, rim)], mode="edge")
    return _filter_rows(_filter_rows(padded, band).mT, band).mT


def _filter_rows(padded: Pixels, band: Pixels) -> Pixels:
    rims = band.shape[1] - _STRIPE
    filtered = np.empty_like(padded[:, rims:])
    for top in range(0, filtered.shape[1], _STRIPE):
        stripe = filtered[:, top : top + _STRIPE]
        n_rows = stripe.shape[1]
        np.matmul(band[:n_rows, : n_rows + rims], padded[:, top : top + n_rows + rims], out=stripe)
    return filtered


def _equalize_contrast(edges: Pixels, alpha: float, tau: float) -> Pixels:
    """Divide by the power mean of the magnitudes, then by that of the clipped ones, and squash."""
    powers = _power(np.maximum(np.abs(edges), _FAINTEST_EDGE), alpha)
    first = powers.mean(axis=(1, 2), keepdims=True)
    # Clipping the scaled image at tau is clipping these powers, so one pass of powers serves both.
    second = np.minimum(powers, first * tau**alpha).mean(axis=(1, 2), keepdims=True)
    return tau * np.tanh(edges / (tau * second ** (1 / alpha)))
