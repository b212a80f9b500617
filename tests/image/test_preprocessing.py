import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from scipy.ndimage import gaussian_filter
from skimage.exposure import equalize_hist

from skfacesel.datasets import make_faces
from skfacesel.image import (
    Downsampler,
    Flattener,
    IlluminationNormalizer,
    MeanFaceMask,
    RegionCropper,
    Resizer,
)


def noise(*shape):
    return np.random.default_rng(0).random(shape, dtype=np.float32)


@given(st.integers(1, 20), st.integers(1, 20), st.integers(1, 25))
def test_downsampler_matches_pillow(height, width, factor):
    images = noise(2, height, width)
    expected = [np.asarray(Image.fromarray(image).reduce(factor)) for image in images]
    assert_allclose(Downsampler(factor).fit_transform(images), expected, atol=1e-5)


def test_resizer_averages_instead_of_skipping_pixels():
    stripes = np.tile([0.0, 1.0], (90, 64))
    resized = Resizer((10, 16)).fit_transform([stripes, np.full((3, 5), 0.5)])
    assert_allclose(resized, np.full((2, 10, 16), 0.5), atol=0.02)


@pytest.mark.parametrize(
    ("region", "rows", "columns"),
    [
        ((2, 3, 7, 20), slice(2, 7), slice(3, 20)),
        ((0.2, 0, 1, 0.5), slice(2, 10), slice(0, 10)),
        ((0.99, 0.5, 1.0, 0.501), slice(9, 10), slice(10, 11)),
    ],
)
def test_cropper_takes_pixels_or_shares(region, rows, columns):
    images = noise(2, 10, 20)
    assert_array_equal(RegionCropper(region).fit_transform(images), images[:, rows, columns])


def test_named_regions_part_eyes_from_mouth():
    faces = make_faces(3, 3, variation=0.3)
    top, left, bottom, right = RegionCropper("eyes").fit(faces.images).box_
    eyes = faces.eyes.reshape(-1, 2)
    assert ((eyes > [left, top]) & (eyes < [right, bottom])).all()
    assert RegionCropper("mouth").fit(faces.images).box_[0] >= bottom


@pytest.mark.parametrize("scale", [1, 255])
def test_mask_is_learnt_from_training_images_only(scale):
    train = np.full((400, 16, 16), 0.05 * scale)
    train[::2, 4:9, 3:12] = 1.6 * scale
    masker = MeanFaceMask().fit(train)
    test = noise(2, 16, 16)
    expected = np.zeros_like(test)
    expected[:, 4:9, 3:12] = test[:, 4:9, 3:12]
    assert_array_equal(masker.transform(test), expected)
    assert_allclose(masker.mean_face_, train.mean(axis=0), rtol=1e-5)


def test_mask_keeps_a_face_on_a_light_background():
    assert MeanFaceMask().fit(make_faces(3, 4).images).mask_.all()


def test_flattener_names_pixels_and_folds_them_back():
    images = noise(3, 4, 5)
    flattener = Flattener()
    rows = flattener.fit_transform(images)
    column = list(flattener.get_feature_names_out()).index("pixel_r2_c3")
    assert_array_equal(rows[:, column], images[:, 2, 3])
    assert_array_equal(flattener.inverse_transform(rows), images)
    with pytest.raises(ValueError, match="10 columns"):
        flattener.inverse_transform(rows[:2, :10])


@given(st.integers(0, 255), st.integers(0, 255))
def test_equalisation_matches_scikit_image(one_end, other_end):
    low, high = sorted([one_end, other_end])
    images = np.random.default_rng(low).integers(low, high + 1, (3, 24, 20)).astype(np.uint8)
    equalised = IlluminationNormalizer("equalize").fit_transform(images)
    assert_allclose(equalised, [equalize_hist(image) for image in images], atol=1e-6)


def plain_tan_triggs(image, gamma=0.2, sigmas=(1, 2), alpha=0.1, tau=10):
    curved = image.astype(float) ** gamma
    inner, outer = (gaussian_filter(curved, sigma, mode="nearest") for sigma in sigmas)
    edges = inner - outer
    edges /= np.mean(np.abs(edges) ** alpha) ** (1 / alpha)
    edges /= np.mean(np.minimum(tau, np.abs(edges)) ** alpha) ** (1 / alpha)
    return tau * np.tanh(edges / tau)


@pytest.mark.parametrize("shape", [(40, 33), (7, 600)])
@pytest.mark.parametrize("options", [{}, {"gamma": 0.5, "sigmas": (0.7, 3), "alpha": 1, "tau": 2}])
def test_tan_triggs_matches_its_definition(shape, options):
    images = noise(2, *shape) ** 3
    expected = [plain_tan_triggs(image, **options) for image in images]
    assert_allclose(IlluminationNormalizer(**options).fit_transform(images), expected, atol=5e-3)


def test_tan_triggs_removes_exposure_and_most_side_light():
    texture = 0.2 + noise(48, 48)
    side_lit = texture * np.linspace(0.1, 1, 48)
    even, dim, lit = IlluminationNormalizer().fit_transform([texture, texture / 50, side_lit])
    assert_allclose(dim, even, atol=1e-3)
    assert np.corrcoef(texture.ravel(), side_lit.ravel())[0, 1] < 0.7
    assert np.corrcoef(even.ravel(), lit.ravel())[0, 1] > 0.95


def test_tan_triggs_does_not_amplify_a_flat_background():
    image = np.full((128, 128), 0.7)
    image[:8, :8] = noise(8, 8)
    patched, flat = IlluminationNormalizer().fit_transform([image, np.full((128, 128), 0.7)])
    assert np.abs(patched[20:, 20:]).max() < 0.05
    assert not flat.any()
