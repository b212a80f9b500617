"""HT-L3's error against the float64 definition, as a share of the largest feature."""

import numpy as np

from skfacesel.image.htl3 import PRESETS, ModelSampler
from skfacesel.image.htl3._model import field_and_step
from tests.benchmarks.harness import print_table
from tests.image.htl3.definition import hard_images, photograph, relative_error

N_MODELS = 40


def presets():
    for name, image in hard_images(photograph(200, 200)).items():
        yield name, *(f"{relative_error(image, model):.1e}" for model in PRESETS.values())


def random_models():
    for n_layers in (1, 2, 3):
        errors = []
        for seed in range(N_MODELS):
            model = ModelSampler(n_layers).rvs(100 + seed)
            side = field_and_step(model)[0] + 16
            errors.append(relative_error(photograph(side, side), model))
        n_over = np.sum(np.array(errors) > 1e-4)
        yield n_layers, f"{np.median(errors):.1e}", f"{max(errors):.1e}", f"{n_over} of {N_MODELS}"


if __name__ == "__main__":
    print_table(["Image", *PRESETS], presets())
    print()
    print_table(["Layers", "Median error", "Largest error", "Over 1e-4"], random_models())
