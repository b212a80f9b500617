import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from sklearn.decomposition import PCA

from skfacesel.datasets import load_faces, make_faces
from skfacesel.image import find_outliers


@pytest.fixture(scope="module")
def faces():
    return make_faces(3, 6, size=(32, 32), variation=0.2)


@pytest.mark.parametrize("labelled", [False, True])
def test_distances_are_those_of_principal_components(faces, labelled):
    rows = faces.images.reshape(18, -1)
    scores = PCA(8, svd_solver="full").fit_transform(rows)
    centres = [scores[faces.target == name].mean(axis=0) for name in faces.target]
    expected = np.linalg.norm(scores - centres if labelled else scores, axis=1)
    y = faces.target if labelled else None
    found = find_outliers(rows, y, n_components=8, image_shape=(32, 32))
    assert_allclose(found.distances, expected, rtol=1e-3)
    assert_array_equal(found.ranking, np.argsort(-expected))
    assert (found.blank.shape, found.duplicates.shape) == ((0,), (0, 2))


def test_a_wrong_label_comes_first(faces):
    labels = faces.target.copy()
    labels[3] = labels[-1]
    assert find_outliers(faces.images, labels).ranking[0] == 3


def test_blank_images_may_have_specks_or_faint_noise_but_dark_faces_are_not_blank(faces):
    images = faces.images.copy()
    images[1] = 1
    images[5] = 0
    images[5, 0, :3] = 1
    images[7] = 0.5 + np.random.default_rng(0).normal(0, 3e-4, (32, 32))
    images[9] /= 20
    before = images.copy()
    assert_array_equal(find_outliers(images).blank, [1, 5, 7])
    assert_array_equal(images, before)


def test_duplicates_are_exact_whatever_their_form(tmp_path):
    levels = np.random.default_rng(0).integers(0, 255, (80, 60), dtype=np.uint8)
    Image.fromarray(levels).save(tmp_path / "copy.png")
    nearly = levels.copy()
    nearly[3, 3] += 1
    X = [levels, nearly, tmp_path / "copy.png", levels.reshape(60, 80), Image.fromarray(levels)]
    assert_array_equal(find_outliers(X).duplicates, [[0, 2], [0, 4]])


@pytest.mark.parametrize("n_images", [1, 3])
def test_a_set_without_variation(n_images):
    found = find_outliers(np.ones((n_images, 8, 8)))
    assert_allclose(found.distances, 0, atol=1e-5)
    assert (len(found.blank), len(found.duplicates)) == (n_images, n_images - 1)


@pytest.mark.parametrize(
    ("y", "message"),
    [
        ([1], "1 labels"),
        (["a", None], "missing"),
        (["a", np.nan], "missing"),
        ([1, np.nan], "missing"),
    ],
)
def test_bad_labels(faces, y, message):
    with pytest.raises(ValueError, match=message):
        find_outliers(faces.images[:2], y)


def test_the_blank_images_of_the_mit_set(shared):
    shapes = [(128, 128), (512, 512)]
    mit = load_faces(shared / "data/mit_faces/rawdata", raw_shape=shapes, label=r"\d+")
    assert list(mit.target[find_outliers(mit.images).blank]) == list(map(str, range(2099, 2107)))


def test_the_duplicates_of_yale_a(shared):
    found = find_outliers(load_faces(shared / "data/yale_a", label=r"subject\d+").images)
    assert (len(found.duplicates), len(found.blank)) == (9, 0)
