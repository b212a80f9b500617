import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from skfacesel.image.htl3 import PRESETS, Layer, ModelSampler, Normalization, _network
from skfacesel.image.htl3._filtering import DirectFilters, WinogradFilters
from skfacesel.image.htl3._model import field_and_step
from skfacesel.image.htl3._normalization import normalize
from skfacesel.image.htl3._plan import Plan
from skfacesel.image.htl3._pooling import filter_and_pool
from tests.image.htl3 import definition
from tests.image.htl3.definition import (
    SMALL_MODEL,
    hard_images,
    photograph,
    relative_error,
    unprocessed,
)

HARD_IMAGES = hard_images(photograph(129, 137))


@pytest.mark.parametrize(
    ("preset", "case"),
    [
        ("ht-l3-1", "rand0"),
        ("ht-l3-1", "astronaut_face"),
        ("ht-l3-1", "astronaut_face_dim"),
        ("ht-l3-1", "rand_121x137"),
        ("l3-prime", "astronaut_face"),
    ],
)
def test_presets_match_convnet_rfw(shared, preset, case):
    key = f"{preset.replace('-', '_')}/{case}"
    with np.load(shared / "reference/htl3.npz") as reference:
        found = unprocessed(preset).fit_transform([reference[f"{key}/input"]])[0]
        assert_allclose(found, reference[f"{key}/features"], rtol=0, atol=1e-4)


@pytest.fixture(scope="module")
def operations(shared):
    with np.load(shared / "reference/htl3_operations.npz") as reference:
        return dict(reference)


def square_cases(operations, pattern):
    matches = [match for key in operations if (match := re.fullmatch(pattern, key))]
    assert len(matches) >= 12
    return [(operations[match[0]], *map(float, match.groups())) for match in matches]


def plan_pooling(x, method, bank, side, layer, shape):
    """Filter and pool one array, padded to whole tiles as the stages do."""
    # Filters must have zero mean, which their weights for one more channel, of zeros, bring about.
    filters = method(np.concatenate([bank, -bank.sum(axis=3, keepdims=True)], axis=3), side)
    plan, overlap = Plan({}), layer.filter_size - 1
    padding = [(0, (overlap - x.shape[axis]) % filters.tile[axis]) for axis in (0, 1)]
    padded = np.pad(x.astype(np.float32), [*padding, (0, 1)])
    pooled = filter_and_pool(plan, padded[None], filters, layer, shape[0])
    plan.run()
    return pooled[0, :, : shape[1]]


def bare_layer(n_filters, filter_size, **pooling):
    return Layer(
        n_filters, filter_size=filter_size, normalization=Normalization(1), clip_min=None, **pooling
    )


def test_normalization_matches_convnet_rfw(operations):
    x = operations["input"]
    cases = square_cases(operations, r"lnorm_k(\d)x\1_m(\d)_s(.+)_t(.+)")
    for expected, size, mean, stretch, threshold in cases:
        spec = Normalization(int(size), stretch=stretch, threshold=threshold, remove_mean=mean > 0)
        plan = Plan({})
        values, gains = normalize(plan, x[None].copy(), spec)
        plan.run()
        assert_allclose((values * gains)[0], expected, atol=1e-5)
        assert_allclose(definition.normalize(x, spec), expected, atol=1e-5)


def test_pooling_matches_convnet_rfw(operations):
    x = operations["input"]
    identity = np.pad(np.eye(3)[:, None, None], [(0, 0), (1, 0), (1, 0), (0, 0)])
    shifted = np.pad(x, [(1, 0), (1, 0), (0, 0)])
    for expected, *numbers in square_cases(operations, r"lpool_k(\d)x\1_p(\d+)_s(\d)"):
        size, order, stride = map(int, numbers)
        layer = bare_layer(3, 2, pool_size=size, pool_order=order, pool_stride=stride)
        found = plan_pooling(shifted, DirectFilters, identity, stride, layer, expected.shape)
        assert_allclose(found, expected, rtol=1e-5, atol=1e-5)
        assert_allclose(definition.pool(x, size, order, stride), expected, rtol=1e-5, atol=1e-5)


@pytest.mark.parametrize(("method", "side"), [(DirectFilters, 1), (WinogradFilters, 6)])
def test_filtering_matches_convnet_rfw(operations, method, side):
    expected, bank = operations["fbcorr"], operations["fb"].transpose(3, 0, 1, 2)
    # The reference's 3 x 5 filters become square with two rows of zeros.
    square = np.pad(bank, [(0, 0), (0, 2), (0, 0), (0, 0)])
    x = np.pad(operations["input"], [(0, 2), (0, 0), (0, 0)])
    layer = bare_layer(4, 5, pool_size=1, pool_stride=1)
    found = plan_pooling(x, method, square, side, layer, expected.shape)
    assert_allclose(found, expected, atol=1e-4 * np.abs(expected).max())
    assert_allclose(definition.correlate(operations["input"], bank), expected, atol=1e-4)


@pytest.mark.parametrize("case", HARD_IMAGES)
def test_published_model_matches_the_definition_on_hard_images(case):
    assert relative_error(HARD_IMAGES[case], PRESETS["ht-l3-1"]) < 1e-4


@pytest.mark.parametrize("preset", ["l3-prime", "faces"])
def test_other_presets_match_the_definition(preset):
    field, _ = field_and_step(PRESETS[preset])
    assert relative_error(photograph(field + 6, field + 17), PRESETS[preset]) < 1e-4


def test_flat_regions_leave_no_error_for_later_layers_to_amplify():
    image = hard_images(photograph(165, 165))["saturated"]
    assert relative_error(image, PRESETS["faces"]) < 1e-4


@pytest.mark.parametrize("n_layers", [1, 2, 3])
@pytest.mark.parametrize("seed", range(6))
def test_random_models_match_the_definition(n_layers, seed):
    model = ModelSampler(n_layers, max_field=130).rvs(seed)
    field, _ = field_and_step(model)
    assert relative_error(photograph(field + 9, field + 20), model) < 1e-4


# A threshold of 1 keeps the model continuous, so that rounding cannot flip a branch.
normalizations = st.builds(
    Normalization, st.integers(2, 4), stretch=st.sampled_from([0.1, 10]), remove_mean=st.booleans()
)
layers = st.builds(
    Layer,
    st.sampled_from([5, 8, 11]),
    filter_size=st.integers(2, 10),
    pool_size=st.integers(1, 6),
    normalization=normalizations,
    pool_order=st.sampled_from([1, 2, 10]),
    pool_stride=st.integers(1, 4),
    clip_min=st.sampled_from([None, -0.01, 0]),
    clip_max=st.sampled_from([None, 1]),
)


@given(st.tuples(normalizations, layers, layers), st.integers(0, 30), st.integers(0, 30))
def test_models_beyond_the_search_space_match_the_definition(model, more_rows, more_columns):
    field, _ = field_and_step(model)
    image = photograph(field + more_rows, field + more_columns, shift=100)
    assert relative_error(image, model) < 1e-4


@pytest.mark.parametrize("level", [0, 0.3, 65535])
@pytest.mark.parametrize("rescale", [False, True])
def test_constant_images_give_zeros(level, rescale):
    htl3 = unprocessed("ht-l3-1").set_params(rescale=rescale, image_size=129)
    assert not htl3.fit_transform(np.full((1, 50, 60), level)).any()


def test_no_step_underflows_on_hard_images():
    # Where an image fades to nothing, the squares of some rounding errors rightly vanish.
    images = [image for name, image in HARD_IMAGES.items() if "fading" not in name]
    htl3 = unprocessed("ht-l3-1").fit(images)
    with np.errstate(under="raise"):
        assert np.isfinite(htl3.transform(images)).all()


def test_features_do_not_depend_on_the_batch():
    images = list(HARD_IMAGES.values())
    htl3 = unprocessed("ht-l3-1").fit(images)
    for image, together in zip(images, htl3.transform(images), strict=True):
        assert_allclose(htl3.transform([image])[0], together, atol=5e-5 * together.max())


def test_wide_image_is_filtered_in_bands():
    assert relative_error(photograph(250, 400), SMALL_MODEL) < 1e-4


def test_large_images_are_cut_into_pieces_without_seams(monkeypatch):
    monkeypatch.setattr(_network, "_MAX_RESPONSES", 20_000)
    images = [photograph(101, 130, shift) for shift in (0, 50)]
    expected = np.array([definition.features(image, SMALL_MODEL) for image in images])
    found = unprocessed(SMALL_MODEL).fit_transform(images)
    assert_allclose(found, expected, atol=1e-4 * expected.max())
