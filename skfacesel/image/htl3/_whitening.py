"""Decorrelation of the last layer's channels, on features of shape (image, cell, channel).

Random filters overlap, so a few directions hold most of the variance and drown the rest. One
matrix serves all cells, which lets a handful of images estimate it.
"""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

Features = NDArray[np.float32]

# Added to every variance, as a share of their mean, so that no direction is raised without limit.
_LEAST_SHRINKAGE = 0.05
# Variance below this share of the features' mean square is rounding error.
_ROUNDING = 1e-6
_BLOCK_VALUES = 2**21


def learn_whitening(features: Features) -> tuple[Features, Features]:
    """Return each cell's mean, and the symmetric matrix that whitens the deviations from it."""
    n_images, n_cells, n_channels = features.shape
    mean = features.mean(axis=0, dtype=np.float64).astype(np.float32)
    covariance = np.zeros((n_channels, n_channels))
    for block in _blocks(features):
        deviations = (block - mean).reshape(-1, n_channels)
        covariance += deviations.T @ deviations
    variances, axes = np.linalg.eigh(covariance / (n_images * n_cells))
    # From few images, the directions that they happen to lack would be raised far too much.
    shrinkage = max(_LEAST_SHRINKAGE, n_channels / (max(n_images - 1, 1) * n_cells))
    floor = shrinkage * variances.mean() + _ROUNDING * np.square(mean).mean()
    matrix = axes / np.sqrt(variances.clip(0) + (floor or 1)) @ axes.T
    return mean, matrix.astype(np.float32)


def apply_whitening(features: Features, mean: Features, matrix: Features) -> None:
    """Whiten in place, and bring each cell to about unit length."""
    for block in _blocks(features):
        white = (block - mean) @ matrix  # image by image, so that the batch changes no bit
        # The 1 keeps a cell that hardly deviates, as in a blank margin, from being blown up.
        np.divide(white, np.sqrt(np.vecdot(white, white) + 1)[..., None], out=block)


def _blocks(features: Features) -> Iterator[Features]:
    size = max(1, _BLOCK_VALUES // features[0].size)
    return (features[start : start + size] for start in range(0, len(features), size))
