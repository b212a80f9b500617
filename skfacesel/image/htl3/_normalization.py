"""Local normalisation of arrays with the axes (image, row, column, channel)."""

import numpy as np

from skfacesel.image.htl3._model import Normalization
from skfacesel.image.htl3._plan import Array, Plan
from skfacesel.image.htl3._pooling import sum_down

_EPSILON = 1e-4


def normalize(plan: Plan, x: Array, spec: Normalization) -> tuple[Array, Array]:
    """Plan the values and the gains whose product is x normalised; x may be overwritten."""
    n_images, height, width, n_channels = x.shape
    n_rows, n_columns, half = height - spec.size + 1, width - spec.size + 1, spec.size // 2
    values = x[:, half : half + n_rows, half : half + n_columns]
    plane = plan.scratch("strip", n_images, height, width, dtype=x.dtype)
    energy, total = plan.scratch("products", 2, n_images, n_rows, n_columns, dtype=x.dtype)

    if n_channels == 1:
        plan.add(np.square, x[..., 0], plane)
    else:
        plan.add(np.vecdot, x, x, plane)
    _sum_boxes(plan, plane, spec.size, energy)
    if spec.remove_mean:
        plan.add(np.einsum, "...c->...", x, out=plane)
        _sum_boxes(plan, plane, spec.size, total)
        plan.add(_remove_mean, values, energy, total, spec.size**2 * n_channels)
    plan.add(_turn_into_gains, energy, spec)
    return values, energy[..., None]


def _sum_boxes(plan: Plan, plane: Array, size: int, out: Array) -> None:
    down = plan.scratch("tiles", *out.shape[:2], plane.shape[2], dtype=out.dtype)
    sum_down(plan, plane, size, 1, down)
    sum_down(plan, down.mT, size, 1, out.mT)


def _remove_mean(values: Array, energy: Array, total: Array, count: int) -> None:
    mean = total / count
    values -= mean[..., None]
    np.maximum(energy - total * mean, 0, out=energy)


def _turn_into_gains(energy: Array, spec: Normalization) -> None:
    length = np.sqrt(energy, out=energy)
    length += _EPSILON
    np.putmask(length, length < (spec.threshold + _EPSILON) / spec.stretch, 1 / spec.stretch)
    np.reciprocal(length, out=energy)
