from dataclasses import replace

import pytest

from skfacesel.image.htl3 import PRESETS, Layer, ModelSampler, Normalization
from skfacesel.image.htl3._model import field_and_step

LAYER = Layer(8, filter_size=3, pool_size=3, normalization=Normalization(3))


def test_published_model_sees_121_pixels_every_8():
    assert field_and_step(PRESETS["ht-l3-1"]) == (121, 8)


@pytest.mark.parametrize(
    ("description", "name", "value"),
    [
        (LAYER, "n_filters", 0),
        (LAYER, "filter_size", 1),
        (LAYER, "filter_size", (3, 5)),
        (LAYER, "pool_size", 2.5),
        (LAYER, "pool_order", 3),
        (LAYER, "pool_stride", 0),
        (LAYER, "clip_min", 1),
        (LAYER, "clip_max", 0),
        (LAYER, "normalization", 3),
        (Normalization(3), "size", (4, 3)),
        (Normalization(3), "stretch", 0),
        (Normalization(3), "threshold", -1),
        (Normalization(3), "remove_mean", "yes"),
        (ModelSampler(), "n_layers", 4),
        (ModelSampler(), "max_field", 50),
    ],
)
def test_wrong_settings_are_refused(description, name, value):
    with pytest.raises(ValueError, match=f"{name} must be"):
        replace(description, **{name: value})


def test_sampler_covers_the_search_space():
    models = [ModelSampler().rvs(seed) for seed in range(100)]
    layers = [layer for model in models for layer in model[1:]]
    normalizations = [layer.normalization for layer in layers]

    def seen(descriptions, name):
        return {getattr(description, name) for description in descriptions}

    assert [max(seen(layers[depth::3], "n_filters")) for depth in range(3)] == [64, 128, 256]
    assert seen(layers, "filter_size") == seen(layers, "pool_size") == {3, 5, 7, 9}
    assert seen(layers, "pool_order") == {1, 2, 10}
    assert (seen(layers, "clip_min"), seen(layers, "clip_max")) == ({None, 0}, {None, 1})
    assert seen(normalizations, "size") == {3, 5, 7, 9}
    assert seen(normalizations, "stretch") == seen(normalizations, "threshold") == {0.1, 1, 10}
    assert seen(normalizations, "remove_mean") == {False, True}


@pytest.mark.parametrize(("n_layers", "max_field"), [(1, 16), (2, 48), (3, 100)])
def test_sampled_models_are_seeded_and_fit_the_canvas(n_layers, max_field):
    sampler = ModelSampler(n_layers, max_field=max_field)
    for seed in range(3):
        model = sampler.rvs(seed)
        assert model == sampler.rvs(seed)
        assert len(model) == n_layers + 1
        assert field_and_step(model)[0] <= max_field
