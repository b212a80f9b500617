import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.linalg import fractional_matrix_power
from sklearn.exceptions import NotFittedError
from sklearn.utils.estimator_checks import parametrize_with_checks

from skfacesel.datasets import make_faces
from skfacesel.image.htl3 import HTL3Transformer, Layer, Normalization

MODEL = (Normalization(3), Layer(8, filter_size=3, pool_size=5, normalization=Normalization(3)))
IMAGES = make_faces(3, 6, size=(32, 32)).images


def small(**parameters):
    return HTL3Transformer(MODEL, image_size=21, **parameters)


def test_equals_the_plain_definition_learnt_on_the_training_images():
    cells = small().fit_transform(IMAGES).reshape(len(IMAGES), -1, 8).astype(float)
    deviations = cells - cells[:12].mean(axis=0)
    covariance = np.cov(deviations[:12].reshape(-1, 8).T, bias=True)
    shrunk = covariance + 0.05 * covariance.trace() / 8 * np.eye(8)
    white = deviations @ fractional_matrix_power(shrunk, -0.5)
    expected = white / np.sqrt((white**2).sum(axis=2, keepdims=True) + 1)

    features = small(whiten=True).fit(IMAGES[:12]).transform(IMAGES)
    assert_allclose(features, expected.reshape(len(IMAGES), -1), atol=1e-3)


def test_fit_transform_equals_fit_then_transform():
    once = small(whiten=True).fit_transform(IMAGES)
    assert_allclose(once, small(whiten=True).fit(IMAGES).transform(IMAGES), atol=1e-5)


@pytest.mark.parametrize("images", [IMAGES[:1], IMAGES[[0, 0, 0]], np.zeros((2, 32, 32))])
def test_training_images_without_variation_give_finite_features(images):
    htl3 = small(whiten=True)
    assert_allclose(htl3.fit_transform(images), 0, atol=1e-2)
    assert np.isfinite(htl3.transform(IMAGES)).all()


def test_a_refit_without_whitening_forgets_it():
    htl3 = small(whiten=True).fit(IMAGES).set_params(whiten=False)
    assert_array_equal(htl3.fit_transform(IMAGES), small().fit_transform(IMAGES))


def test_a_failed_refit_gives_no_unwhitened_features(tmp_path):
    (damaged := tmp_path / "damaged.png").write_bytes(b"\x89PNG")
    htl3 = small(whiten=True).fit(IMAGES)
    with pytest.raises((OSError, ValueError), match="damaged"):
        htl3.fit([IMAGES[0], damaged])
    with pytest.raises(NotFittedError):
        htl3.transform(IMAGES)


@parametrize_with_checks([small(whiten=True, image_shape=(1, -1))])
def test_scikit_learn_checks(estimator, check):
    check(estimator)
