"""HT-L3 as the paper states it, slowly and in float64, and pictures to try it on."""

from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from sklearn.datasets import load_sample_image

from skfacesel.image.htl3 import HTL3Transformer, Layer, Normalization

EPSILON = 1e-4
SMALL_MODEL = (
    Normalization(3, stretch=10),
    Layer(8, filter_size=3, pool_size=3, normalization=Normalization(3, stretch=0.1)),
    Layer(6, filter_size=5, pool_size=3, pool_order=10, normalization=Normalization(3)),
)


def sum_boxes(x, size, stride=1):
    down = sliding_window_view(x, size, axis=0)[::stride].sum(axis=-1)
    return sliding_window_view(down, size, axis=1)[:, ::stride].sum(axis=-1)


def normalize(x, spec):
    count, half = spec.size**2 * x.shape[2], spec.size // 2
    total = sum_boxes(x.sum(axis=2, keepdims=True), spec.size)
    energy = sum_boxes((x**2).sum(axis=2, keepdims=True), spec.size)
    centre = x[half : half + total.shape[0], half : half + total.shape[1]]
    if spec.remove_mean:
        centre, energy = centre - total / count, np.maximum(energy - total**2 / count, 0)
    divisor = spec.stretch * (np.sqrt(energy) + EPSILON)
    return spec.stretch * centre / np.where(divisor < spec.threshold + EPSILON, 1, divisor)


def draw_bank(layer, n_channels, seed=42):
    size = layer.filter_size
    bank = np.random.RandomState(seed).uniform(size=(layer.n_filters, size, size, n_channels))
    bank -= bank.mean(axis=(1, 2, 3), keepdims=True)
    return bank / np.sqrt((bank**2).sum(axis=(1, 2, 3), keepdims=True))


def correlate(x, bank):
    patches = sliding_window_view(x, bank.shape[1:3], axis=(0, 1)).transpose(0, 1, 3, 4, 2)
    return np.tensordot(patches, bank, axes=[(2, 3, 4), (1, 2, 3)])


def pool(x, size, order, stride):
    return sum_boxes(x**order, size, stride) ** (1 / order)


def features(image, model, seed=42):
    x = normalize(image.astype(np.float64)[..., None], model[0])
    for layer in model[1:]:
        x = correlate(x, draw_bank(layer, x.shape[2], seed))
        x = x.clip(-np.inf if layer.clip_min is None else layer.clip_min, layer.clip_max)
        x = pool(x, layer.pool_size, layer.pool_order, layer.pool_stride)
        x = normalize(x, layer.normalization)
    return x.ravel()


def unprocessed(model, **params):
    return HTL3Transformer(model, image_size=None, rescale=False, **params)


def relative_error(image, model):
    """The transformer's largest error, as a share of the largest feature."""
    expected = features(image, model)
    found = unprocessed(model).fit_transform([image])[0]
    return np.abs(found - expected).max() / np.abs(expected).max()


@cache
def _grey_photograph():
    return (load_sample_image("china.jpg").mean(axis=2) / 255).astype(np.float32)


def photograph(height, width, shift=0):
    """Part of a photograph: unlike noise, it reaches both branches of the normalisation."""
    return _grey_photograph()[60 + shift :, 200 + shift :][:height, :width].copy()


def hard_images(image):
    height, width = image.shape
    rows, columns = np.indices(image.shape, dtype=np.float32)
    squared_distance = (rows - height // 2) ** 2 + (columns - width // 2) ** 2
    return {
        "as it is": image,
        "dim": image * 0.02,
        "very dim": image * 1e-7,
        "saturated": np.minimum(image * 3, 1),
        "half black": image * (columns > width // 2),
        "one bright pixel": (squared_distance == 0).astype(np.float32),
        "fading through the denormals": np.exp(-squared_distance / 30),
        "0 to 255": image * 255,
        "0 to 65535": image * 65535,
        "60000 to 60020": image * 20 + 60000,
    }
