"""Zernike moments, as one matrix product for a block of images."""

import math
from collections.abc import Iterable
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from skfacesel._validation import check_number, check_option
from skfacesel.image._blocks import Descriptor
from skfacesel.image._decode import Pixels
from skfacesel.image._input import ImageBatch

_MAX_BASIS_BYTES = 1 << 30
_PIXELS_PER_PASS = 2048


class ZernikeMoments(Descriptor):
    """Describe images by their Zernike moments on a disc around the centre.

    Moments are divided by the sum of the disc's absolute pixel values, so exposure does not
    matter; a black disc gives zeros. Columns are named by degree and repetition, as in
    ``zernike_n4_m2``, or ``zernike_n4_m2_re`` and ``zernike_n4_m2_im``.

    Parameters
    ----------
    degree : int, default=12
        Highest degree n, at most 100. Each has the repetitions m = n, n - 2, ... down to 0 or 1.
    radius : float or None, default=None
        Radius of the disc in pixels; None is half the shorter side. Pixels outside are not used.
    output : {"magnitude", "complex"}, default="magnitude"
        Magnitudes do not change when the image is turned or mirrored. ``"complex"`` gives all
        real parts and then the imaginary parts for m > 0, which tell upright faces apart better.
    image_shape : (int, int) or None, default=None
        Height and width of the images if they come as flat rows; one side may be -1.

    Attributes
    ----------
    orders_ : ndarray of shape (n_moments, 2)
        Degree and repetition of each moment.
    disc_ : ndarray of shape (height, width)
        True for the pixels that are used.
    components_ : ndarray of shape (n_parts, n_pixels_in_disc)
        The weights that give the moments' real and imaginary parts.
    input_shape_ : (int, int)
        Height and width of the images.
    output_shape_ : (int,)
        Number of features.

    Examples
    --------
    >>> import numpy as np
    >>> from skfacesel.image import ZernikeMoments
    >>> image = np.random.default_rng(0).random((32, 32))
    >>> upright, turned = ZernikeMoments(8).fit_transform([image, np.rot90(image)])
    >>> upright.shape, np.allclose(upright, turned, atol=1e-6)
    ((25,), True)
    """

    # The weights outgrow the cache, so they are read once for many images.
    _block_pixels = 1 << 21

    def __init__(
        self,
        degree: int = 12,
        *,
        radius: float | None = None,
        output: Literal["magnitude", "complex"] = "magnitude",
        image_shape: tuple[int, int] | None = None,
    ) -> None:
        self.degree = degree
        self.radius = radius
        self.output = output
        self.image_shape = image_shape

    def _prepare(self, images: ImageBatch) -> tuple[int, ...]:
        check_number("degree", self.degree, integer=True, at_least=0, at_most=100)
        check_number("radius", self.radius, at_least=1, also=[None])
        check_option("output", self.output, ["magnitude", "complex"])
        height, width = self.input_shape_
        radius = self.radius or min(height, width) / 2
        x, y = (np.arange(side) - (side - 1) / 2 for side in (width, height))
        self.disc_ = np.add.outer(y**2, x**2) <= radius**2
        n_bytes = 4 * math.comb(self.degree + 2, 2) * np.count_nonzero(self.disc_)
        if n_bytes > _MAX_BASIS_BYTES:
            raise ValueError(
                f"degree={self.degree} on images of shape {self.input_shape_} needs "
                f"{n_bytes / 2**30:.1f} GiB of weights, and the limit is 1. Put a Resizer first."
            )
        self.orders_ = _orders(self.degree)
        rows, columns = np.nonzero(self.disc_)
        self.components_ = _weights((x[columns] + 1j * y[rows]) / radius, self.degree)
        return (len(self.orders_ if self.output == "magnitude" else self.components_),)

    def _transform_block(self, block: Pixels) -> Pixels:
        pixels = block.reshape(len(block), -1).take(np.flatnonzero(self.disc_), 1, mode="clip")
        parts = pixels @ self.components_.T
        masses = np.abs(pixels, out=pixels).sum(axis=1, keepdims=True)
        parts /= np.where(masses > 0, masses, 1)
        if self.output == "complex":
            return parts
        real, imaginary = np.split(parts, [len(self.orders_)], axis=1)
        has_imaginary = self.orders_[:, 1] > 0
        real[:, has_imaginary] = np.hypot(real[:, has_imaginary], imaginary)
        return np.abs(real)

    def _feature_names(self) -> Iterable[str]:
        names = np.array([f"zernike_n{n}_m{m}" for n, m in self.orders_], dtype=object)
        if self.output == "magnitude":
            return list(names)
        return [*(names + "_re"), *(names[self.orders_[:, 1] > 0] + "_im")]


def _orders(degree: int) -> NDArray[np.intp]:
    return np.array([(n, m) for n in range(degree + 1) for m in range(n % 2, n + 1, 2)])


def _weights(points: NDArray[np.complex128], degree: int) -> Pixels:
    """Return the real, then the non-zero imaginary, parts of (n + 1) / pi conj(V_nm)."""
    n, m = _orders(degree).T
    weights = np.empty((len(n) + np.count_nonzero(m), len(points)), np.float32)
    for start in range(0, len(points), _PIXELS_PER_PASS):
        part = slice(start, start + _PIXELS_PER_PASS)
        values = _polynomials(points[part].conj(), degree)
        weights[: len(n), part] = values.real
        weights[len(n) :, part] = values.imag[m > 0]
    weights *= np.divide(np.concatenate([n, n[m > 0]]) + 1, np.pi, dtype=np.float32)[:, np.newaxis]
    return weights


def _polynomials(z: NDArray[np.complex128], degree: int) -> NDArray[np.complex128]:
    """Evaluate V(n, m) = z V(n-1, m-1) + conj(z) V(n-1, m+1) - V(n-2, m), for m >= 0.

    The recurrence stays accurate at degrees where the sum of factorials cancels to noise.
    """
    conjugate = z.conj()
    values = {(0, 0): np.ones_like(z)}
    for n, m in _orders(degree)[1:].tolist():
        inner = values[n - 1, m - 1] if m else values[n - 1, 1].conj()
        values[n, m] = z * inner
        if m < n:
            values[n, m] += conjugate * values[n - 1, m + 1] - values[n - 2, m]
    return np.array(list(values.values()))
