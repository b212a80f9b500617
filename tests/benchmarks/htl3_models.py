"""Other HT-L3 models and sizes, on one thread, beside plain im2col in numpy and PyTorch."""

from functools import partial

import numpy as np
import torch
import torch.nn.functional as F
from numpy.lib.stride_tricks import sliding_window_view
from threadpoolctl import threadpool_limits

from skfacesel.image.htl3 import PRESETS, ModelSampler
from skfacesel.image.htl3._model import field_and_step
from tests.benchmarks.harness import print_table, race
from tests.benchmarks.htl3 import photographs
from tests.image.htl3 import definition

RANDOM_MODELS = {
    f"random, depth {n}, seed {seed}": (n, seed) for n, seed in [(1, 0), (2, 1), (3, 2), (3, 3)]
}


def draw_banks(model):
    channels = [1, *(layer.n_filters for layer in model[1:-1])]
    return [bank.astype(np.float32) for bank in map(definition.draw_bank, model[1:], channels)]


def limits(layer):
    return -np.inf if layer.clip_min is None else layer.clip_min, layer.clip_max or np.inf


def power(x, order):
    if order == 1:
        return x
    square = x * x
    if order == 2:
        return square
    fourth = square * square
    return fourth * fourth * square


def im2col_peer(model):
    banks = draw_banks(model)

    def correlate(x, bank):
        patches = sliding_window_view(x, bank.shape[1:3], axis=(0, 1)).transpose(0, 1, 3, 4, 2)
        weights = bank.reshape(len(bank), -1).T
        bands = (patches[top : top + 16] for top in range(0, len(patches), 16))
        responses = np.concatenate([band.reshape(-1, len(weights)) @ weights for band in bands])
        return responses.reshape(*patches.shape[:2], -1)

    def extract(image):
        x = definition.normalize(image[..., None], model[0])
        for layer, bank in zip(model[1:], banks, strict=True):
            x = power(correlate(x, bank).clip(*limits(layer)), layer.pool_order)
            x = definition.sum_boxes(x, layer.pool_size, layer.pool_stride)
            x = definition.normalize(x ** (1 / layer.pool_order), layer.normalization)
        return x.ravel()

    return lambda images: np.array([extract(image) for image in images])


def torch_peer(model):
    banks = [torch.from_numpy(bank).permute(0, 3, 1, 2) for bank in draw_banks(model)]

    def sum_boxes(x, size, stride=1):
        down = F.avg_pool2d(x, (size, 1), (stride, 1), divisor_override=1)
        return F.avg_pool2d(down, (1, size), (1, stride), divisor_override=1)

    def normalize(x, spec):
        half = spec.size // 2
        energy = sum_boxes((x * x).sum(1, keepdim=True), spec.size)
        centre = x[..., half : half + energy.shape[2], half : half + energy.shape[3]]
        if spec.remove_mean:
            total = sum_boxes(x.sum(1, keepdim=True), spec.size)
            mean = total / (spec.size**2 * x.shape[1])
            centre, energy = centre - mean, (energy - total * mean).relu_()
        divisor = spec.stretch * (energy.sqrt() + 1e-4)
        return centre * (spec.stretch / torch.where(divisor < spec.threshold + 1e-4, 1, divisor))

    @torch.inference_mode()
    def extract(image):
        x = normalize(torch.from_numpy(image)[None, None], model[0])
        for layer, bank in zip(model[1:], banks, strict=True):
            x = F.conv2d(x, bank).contiguous(memory_format=torch.channels_last)
            x = power(x.clamp_(*limits(layer)), layer.pool_order)
            x = sum_boxes(x, layer.pool_size, layer.pool_stride) ** (1 / layer.pool_order)
            x = normalize(x, layer.normalization)
        return x.permute(0, 2, 3, 1).numpy().ravel()

    return lambda images: np.array([extract(image) for image in images])


def compare(name, model, height, width):
    images = photographs(int(np.clip(160_000 // (height * width), 1, 32)), height, width)
    ours = definition.unprocessed(model).fit(images).transform
    extractors = {"skfacesel": ours, "im2col": im2col_peer(model), "PyTorch": torch_peer(model)}
    expected = ours(images)
    if height <= 200:
        for extract in extractors.values():
            # The peers underflow and cancel in float32, so only most of their values agree.
            assert np.median(np.abs(extract(images) - expected)) < 1e-3 * np.abs(expected).max()
    contenders = {name: partial(extract, images) for name, extract in extractors.items()}
    times = [1e3 * s / len(images) for s in race(contenders, 3 if height <= 200 else 1).values()]
    ratios = [f"{time / times[0]:.1f}" for time in times[1:]]
    return name, f"{width} x {height}", *(f"{time:.2f}" for time in times), *ratios


def rows():
    sampled = {name: ModelSampler(n).rvs(seed) for name, (n, seed) in RANDOM_MODELS.items()}
    for name, model in {**PRESETS, **sampled}.items():
        field, _ = field_and_step(model)
        for height, width in [(field, field), (200, 200), (768, 1024)]:
            yield compare(name, model, height, width)


if __name__ == "__main__":
    torch.set_num_threads(1)
    header = ["Model", "Size", "skfacesel (ms)", "im2col (ms)", "PyTorch (ms)"]
    with threadpool_limits(1):
        print_table([*header, "Ratio to im2col", "Ratio to PyTorch"], rows())
