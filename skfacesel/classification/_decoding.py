"""Turn the scores of a code's columns, (n_rows, n_columns), into scores of its classes."""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.special import expit, softmax

from skfacesel.classification._codes import Code

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]

# Slope and intercept that a column with few rows falls back on, for scores of mean size 1.
_PRIOR = np.array([2.0, 0.0])
_PRIOR_WEIGHT = 0.3
_MIN_SLOPE = 0.1


def costs(scores: Floats, code: Code, decoding: str, calibration: Floats) -> Floats:
    """Return how badly each row fits each codeword, as (n_rows, n_classes)."""
    if decoding == "loss":
        return log_losses(scores, code, calibration)
    return (hamming_distances if decoding == "hamming" else euclidean_distances)(scores, code)


def _total_cost(code: Code, if_positive: Floats, if_negative: Floats) -> Floats:
    return if_positive @ (code > 0).T + if_negative @ (code < 0).T


def hamming_distances(scores: Floats, code: Code) -> Floats:
    """Count the columns whose sign contradicts each codeword; a 0 contradicts nothing."""
    positive = (scores > 0).astype(float)
    return _total_cost(code, 1 - positive, positive)


def euclidean_distances(scores: Floats, code: Code) -> Floats:
    """Return the distance to each codeword, in which a 0 stands for the nearer of -1 and +1."""
    to_nearest_corner = np.square(np.abs(scores) - 1).sum(axis=1, keepdims=True)
    detour = 4 * _total_cost(code, np.maximum(-scores, 0), np.maximum(scores, 0))
    return np.sqrt(to_nearest_corner + detour)


def log_losses(scores: Floats, code: Code, calibration: Floats) -> Floats:
    """Sum the logistic loss of the calibrated scores over the columns that hold each class."""
    slopes, intercepts = calibration.T
    log_odds = slopes * scores + intercepts
    if_positive = np.logaddexp(0, -log_odds)
    return _total_cost(code, if_positive, if_positive + log_odds)


def calibrate(scores: Floats, sides: Code) -> Floats:
    """Return the slope and intercept that make one column's scores log-odds (Platt's method)."""
    scores, positive = scores[sides != 0], sides[sides != 0] > 0
    scale = np.abs(scores).mean() if scores.any() else 1.0
    design = np.stack([scores / scale, np.ones_like(scores)])
    targets = np.where(positive, 1 - 1 / (positive.sum() + 2), 1 / ((~positive).sum() + 2))
    weights = np.zeros(2)
    for _ in range(10):
        chance = expit(weights @ design)
        gradient = design @ (chance - targets) + _PRIOR_WEIGHT * (weights - _PRIOR)
        curvature = design * (chance * (1 - chance)) @ design.T + _PRIOR_WEIGHT * np.eye(2)
        weights -= np.linalg.solve(curvature, gradient)
    # A few held-out rows can suggest by chance that a column is best read backwards.
    return np.array([max(weights[0], _MIN_SLOPE) / scale, weights[1]])


def class_offsets(losses: Floats, y: Indices) -> Floats:
    """Return the offsets under which each class is expected about as often as it occurs.

    Without them a class would gain from being left out of columns, where it loses nothing.
    """
    likelihood = softmax(-losses, axis=1)
    sizes = np.bincount(y, minlength=losses.shape[1])
    weights = np.ones(len(sizes))
    for _ in range(30):
        weights = (sizes + 1) / (1 / (likelihood @ weights) @ likelihood + 1)
        weights /= weights.mean()  # true of the solution, and slow to emerge by itself
    return np.log(weights)


def sum_by_class(values: Floats, y: Indices, n_classes: int) -> Floats:
    """Add up the rows of each class."""
    return csr_array((np.ones(len(y)), (y, np.arange(len(y)))), (n_classes, len(y))) @ values
