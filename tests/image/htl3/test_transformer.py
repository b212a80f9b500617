import pickle
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from sklearn.utils.estimator_checks import parametrize_with_checks
from threadpoolctl import threadpool_info, threadpool_limits

from skfacesel.image.htl3 import HTL3Transformer, Layer, Normalization, _filtering, _network
from tests.image.htl3 import definition
from tests.image.htl3.definition import SMALL_MODEL, photograph, unprocessed

TINY_MODEL = (
    Normalization(3),
    Layer(4, filter_size=3, pool_size=3, normalization=Normalization(3)),
)


def small(**params):
    return HTL3Transformer(**{"model": SMALL_MODEL, "image_size": 40} | params)


def assert_same(found, expected):
    assert_allclose(found, expected, atol=5e-5 * np.abs(expected).max())


@pytest.fixture(scope="module")
def images():
    return np.array([photograph(48, 56, shift) for shift in range(0, 210, 30)])


@parametrize_with_checks([HTL3Transformer(TINY_MODEL, image_size=14, image_shape=(1, -1))])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


def test_defaults_are_the_published_model(images):
    htl3 = HTL3Transformer().fit(images)
    features = htl3.transform(images[:1])
    assert htl3.output_shape_ == (10, 10, 256)
    assert (features.shape, features.dtype) == ((1, 25_600), np.float32)


def test_every_form_of_input_gives_the_same_features(images, tmp_path):
    levels = (images * 255).astype(np.uint8)
    pictures = [Image.fromarray(image) for image in levels]
    paths = [tmp_path / f"{index}.png" for index in range(len(images))]
    for picture, path in zip(pictures, paths, strict=True):
        picture.save(path)
    read_only = np.asfortranarray(levels / 255)
    read_only.flags.writeable = False

    expected = small().fit_transform(levels)
    colour = np.stack([levels] * 3, axis=-1)
    for X in (list(levels), levels[..., None], colour, read_only, pictures, paths):
        assert_same(small().fit_transform(X), expected)
    assert_same(small(image_shape=(48, -1)).fit_transform(levels.reshape(7, -1)), expected)


def test_images_of_mixed_sizes_are_resized(images):
    mixed = [images[0], images[1, :20, :33]]
    assert_same(small().fit_transform(mixed)[1:], small().fit_transform(mixed[1:]))


def test_shrinking_is_antialiased():
    stripes = np.tile(np.float32([0, 0, 1]), (400, 134))[:, :400]
    htl3 = small(rescale=False).fit([stripes])
    assert htl3.transform([stripes]).max() < 0.1 * htl3.transform([stripes[:40, :40]]).max()


def test_rescale_stretches_each_image(images):
    image = images[3]
    expected = definition.features((image - image.min()) / np.ptp(image), SMALL_MODEL)
    assert_same(small(image_size=None).fit_transform([image * 50 - 7])[0], expected)


def test_margin_is_filled_from_the_edge(images):
    canvas = np.pad(images[3], [(24, 24), (28, 28)], mode="edge")
    found = small(image_size=(96, 112), margin=0.25, rescale=False).fit_transform(images[3:4])
    assert_same(found[0], definition.features(canvas, SMALL_MODEL))


def test_mirror_averages_in_the_mirror_image(images):
    plain = small().fit(images)
    expected = (plain.transform(images) + plain.transform(images[..., ::-1])) / 2
    assert_same(small(mirror=True).fit_transform(images), expected)


def test_random_state_sets_the_filters(images):
    found = unprocessed(SMALL_MODEL, random_state=7).fit_transform(images[:1])
    assert_same(found[0], definition.features(images[0], SMALL_MODEL, seed=7))
    unseeded = small(random_state=None).fit(images)
    assert_array_equal(unseeded.transform(images), unseeded.transform(images))
    assert unseeded.seed_ != small(random_state=None).fit(images).seed_


def test_feature_names_follow_the_columns(images):
    htl3 = unprocessed(SMALL_MODEL).set_output(transform="pandas").fit(images)
    expected = definition.features(images[0], SMALL_MODEL).reshape(htl3.output_shape_)
    assert htl3.transform(images)["htl3_r1_c4_f5"][0] == pytest.approx(expected[1, 4, 5], rel=1e-3)


def test_receptive_fields_hold_exactly_the_features_that_a_pixel_changes():
    image = np.random.default_rng(0).random((20, 25))
    htl3 = unprocessed(TINY_MODEL).fit([image])
    top, left, bottom, right = htl3.receptive_fields().T
    for row, column in [(2, 3), (10, 12), (11, 17)]:
        changed = image.copy()
        changed[row, column] = 100
        before, after = htl3.transform([image, changed])
        sees = (top <= row) & (row < bottom) & (left <= column) & (column < right)
        moved = np.abs(after - before) > 1e-6
        assert_array_equal(moved.reshape(-1, 4).any(axis=1), sees[::4])


def test_receptive_fields_relative_to_the_image(images):
    boxes = HTL3Transformer(margin=0.25).fit(images).receptive_fields("image")
    assert_allclose(boxes[[0, 256]], [[-0.5, -0.5, 0.71, 0.71], [-0.5, -0.42, 0.71, 0.79]])


@pytest.mark.parametrize(
    "params",
    [
        {"model": "ht-l4"},
        {"model": SMALL_MODEL[1:]},
        {"model": SMALL_MODEL[:1]},
        {"image_size": 0},
        {"image_size": 40.0},
        {"image_size": (40, 40, 3)},
        {"image_size": (40, None)},
        {"image_size": 10**6},
        {"margin": 0.5},
        {"mirror": "yes"},
        {"rescale": 1},
        {"random_state": -1},
        {"n_jobs": 1.5},
    ],
    ids=str,
)
def test_wrong_parameters_are_refused_in_fit(images, params):
    with pytest.raises(ValueError, match=f"{next(iter(params))} must be"):
        small(**params).fit(images)


def test_bad_images_are_named(images, tmp_path):
    with pytest.raises(ValueError, match=r"image_size=120 is too small.* 121 x 121"):
        HTL3Transformer(image_size=120).fit(images)
    Image.new("L", (20, 50)).save(tmp_path / "narrow.png")
    with pytest.raises(ValueError, match=r"narrow.png' is too small"):
        unprocessed(SMALL_MODEL).fit([tmp_path / "narrow.png"])

    htl3 = unprocessed(SMALL_MODEL, n_jobs=2).fit(images)
    with pytest.raises(ValueError, match=r"Image 7 is too small"):
        htl3.transform([*images, images[0, :9]])
    with pytest.raises(ValueError, match=r"Image 7 has shape \(40, 56\), but fit saw \(48, 56\)"):
        htl3.transform([*images, images[0, :40]])
    with pytest.raises(ValueError, match=r"Image 7 contains NaN"):
        htl3.transform([*images, images[0] * np.nan])


def test_threads_share_a_transformer_and_leave_blas_as_found(images):
    htl3 = small(n_jobs=2).fit(images)
    expected = small().fit_transform(images)
    with threadpool_limits(2), ThreadPoolExecutor(4) as pool:
        before = threadpool_info()
        results = list(pool.map(lambda first: htl3.transform(images[first:]), [0, 1, 2, 3] * 3))
        assert threadpool_info() == before
    for found in results:
        assert_same(found, expected[-len(found) :])


def test_threads_that_start_together_share_one_copy_of_the_filters(images, monkeypatch):
    draws, draw = [], _filtering.random_bank

    def draw_slowly(*args):
        draws.append(args)
        time.sleep(0.02)
        return draw(*args)

    monkeypatch.setattr(_filtering, "random_bank", draw_slowly)
    _filtering.random_filters.cache_clear()
    _network._idle_networks.cache_clear()
    small(n_jobs=4).fit_transform(images)
    assert len(draws) == len(SMALL_MODEL[1:])


def test_interrupt_leaves_no_damage(images, monkeypatch):
    htl3 = small().fit(images)
    expected = htl3.transform(images)
    with monkeypatch.context() as patch, threadpool_limits(2):
        before = threadpool_info()
        patch.setattr("numpy.putmask", press_ctrl_c)
        with pytest.raises(KeyboardInterrupt):
            htl3.transform(images)
        assert threadpool_info() == before
    assert_array_equal(htl3.transform(images), expected)


def press_ctrl_c(*args):
    raise KeyboardInterrupt


def test_pickle_holds_no_buffers_or_filters(images):
    htl3 = HTL3Transformer(image_size=121).fit(images)
    features = htl3.transform(images[:1])
    stored = pickle.dumps(htl3)
    assert len(stored) < 2000
    assert_array_equal(pickle.loads(stored).transform(images[:1]), features)


def test_verbose_shows_progress(images, capsys):
    small().fit_transform(images)
    assert not capsys.readouterr().err
    small(verbose=True).fit_transform(images)
    assert "HT-L3: 100%" in capsys.readouterr().err
