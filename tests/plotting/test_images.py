"""The displays of faces."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from sklearn.decomposition import PCA
from sklearn.feature_selection import SelectKBest
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from skfacesel import HTL3Transformer, LeastSquaresClassifier, OneVsAllBalancer
from skfacesel.image import Flattener, RegionCropper
from skfacesel.image.htl3 import Layer, Normalization
from skfacesel.plotting import FeatureMapDisplay, GalleryDisplay

MODEL = [
    Normalization(3),
    Layer(8, filter_size=3, pool_size=5, pool_stride=4, normalization=Normalization(3)),
]


@pytest.fixture(scope="module")
def marked():
    """Noise, with stripes at the top right for "a" and at the bottom left for "b"."""
    images = np.random.default_rng(0).random((30, 64, 48))
    y = np.repeat(["a", "b", "c"], 10)
    stripes = np.arange(16) % 4 < 2
    images[y == "a", 4:20, 28:44] = stripes
    images[y == "b", 44:60, 4:20] = stripes[:, np.newaxis]
    return images, y


def fit(marked, *later_steps, **options):
    return make_pipeline(HTL3Transformer(MODEL, image_size=56, **options), *later_steps).fit(
        *marked
    )


def per_class():
    return OneVsAllBalancer(SelectKBest(k=5), balance=False)


def peak(density):
    return np.array(np.unravel_index(density.argmax(), density.shape)) / density.shape


@pytest.mark.parametrize("margin", [0, 0.1])
def test_each_persons_features_lie_on_their_mark(marked, margin):
    steps = SelectKBest(k=400), StandardScaler(), "passthrough", per_class()
    model = fit(marked, *steps, LeastSquaresClassifier(), margin=margin)
    display = FeatureMapDisplay.from_estimator(model, *marked)

    n_kept = model[-2].get_support().sum()
    assert display.titles == [f"All\n{n_kept} features", *(f"{c}\n5 features" for c in "abc")]
    assert_allclose(display.densities.sum(axis=(1, 2)), [n_kept, 5, 5, 5])
    assert display.faces.shape == (4, 128, 96)
    assert_allclose(peak(display.densities[1]), [12 / 64, 36 / 48], atol=0.15)
    assert_allclose(peak(display.densities[2]), [52 / 64, 12 / 48], atol=0.15)
    contrasts = display.faces[:, 10:38, 58:86].std(axis=(1, 2))
    assert contrasts[1] > 2 * contrasts[0] > 2 * contrasts[2]


def test_mirrored_features_lie_on_both_sides(marked):
    display = FeatureMapDisplay.from_estimator(fit(marked, SelectKBest(k=3), mirror=True), *marked)
    (density,) = display.densities
    assert_allclose(density, density[:, ::-1])
    assert density.sum() == pytest.approx(3)


def test_a_later_selector_narrows_each_persons_features(marked):
    display = FeatureMapDisplay.from_estimator(fit(marked, per_class(), SelectKBest(k=1)), *marked)
    assert display.densities.sum(axis=(1, 2)).max() == pytest.approx(1)


def test_centres_in_the_margin_are_not_lost(marked):
    model = fit(marked, margin=0.4)
    display = FeatureMapDisplay.from_estimator(model, marked[0])
    assert display.densities.sum() == pytest.approx(np.prod(model[0].output_shape_))


def test_the_mean_face_is_of_what_htl3_sees(marked):
    model = make_pipeline(RegionCropper((0, 0, 24, 48)), HTL3Transformer(MODEL, image_size=20))
    assert FeatureMapDisplay.from_estimator(model.fit(*marked), *marked).faces.shape == (1, 64, 128)


def test_people_are_those_asked_for_and_pictured(marked):
    (images, y), model = marked, fit(marked, per_class())

    def people(*data, **options):
        titles = FeatureMapDisplay.from_estimator(model, *data, **options).titles
        return [title.split()[0] for title in titles[1:]]

    assert people(images) == []
    assert people(images[10:], y[10:]) == ["b", "c"]
    assert people(images, y, classes=["c", "a"]) == ["c", "a"]
    with pytest.raises(ValueError, match="classes has 'z'"):
        people(images, y, classes=["z"])
    with pytest.raises(ValueError, match="classes needs y"):
        people(images, classes=["a"])
    with pytest.raises(ValueError, match="inconsistent numbers"):
        people(images, y[1:])


def test_mixed_features_have_no_place(marked):
    with pytest.raises(ValueError, match="after PCA have no place"):
        FeatureMapDisplay.from_estimator(fit(marked, PCA(4), SelectKBest(k=2)), *marked)


def test_gallery_takes_paths_and_mixed_sizes(tmp_path):
    Image.fromarray(np.eye(4, dtype=np.uint8) * 255).save(tmp_path / "eye.png")
    display = GalleryDisplay.from_images([tmp_path / "eye.png", np.zeros((3, 9, 3))], [1, "two"])
    assert_array_equal(display.ax_.images[0].get_array(), np.eye(4))
    assert display.axes_[1].images[0].get_array().shape == (3, 9)
    assert [ax.get_title() for ax in display.axes_] == ["1", "two"]


def test_gallery_refuses_what_it_cannot_show():
    with pytest.raises(ValueError, match="2 images, but titles"):
        GalleryDisplay.from_images(np.zeros((2, 5, 5)), ["one"])
    with pytest.raises(ValueError, match="would have 201"):
        GalleryDisplay.from_images(np.zeros((201, 5, 5)))


def test_eigenfaces_are_the_components(marked):
    model = make_pipeline(Flattener(), PCA(2), LeastSquaresClassifier()).fit(*marked)
    display = GalleryDisplay.from_estimator(model)
    assert_allclose(display.images[0], marked[0].mean(axis=0), atol=1e-6)
    assert_allclose(np.reshape(display.images[1:], (2, -1)), model["pca"].components_)
    with pytest.raises(ValueError, match="Flattener straight before"):
        GalleryDisplay.from_estimator(model["pca"])
