"""Transformers that take images: preprocessing steps, descriptors and a check for outliers."""

from skfacesel.image._alignment import EyeAligner
from skfacesel.image._dct import SlidingDCT
from skfacesel.image._geometry import Downsampler, RegionCropper, Resizer
from skfacesel.image._illumination import IlluminationNormalizer
from skfacesel.image._outliers import find_outliers
from skfacesel.image._patterns import LocalPatternHistogram
from skfacesel.image._pixels import Flattener, MeanFaceMask
from skfacesel.image._zernike import ZernikeMoments
from skfacesel.image.htl3._transformer import HTL3Transformer

__all__ = [
    "Downsampler",
    "EyeAligner",
    "Flattener",
    "HTL3Transformer",
    "IlluminationNormalizer",
    "LocalPatternHistogram",
    "MeanFaceMask",
    "RegionCropper",
    "Resizer",
    "SlidingDCT",
    "ZernikeMoments",
    "find_outliers",
]
