"""What every image step promises, whatever it computes."""

import pickle
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from sklearn import config_context
from sklearn.base import clone
from sklearn.decomposition import PCA
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

from skfacesel.datasets import make_faces
from skfacesel.image import (
    Downsampler,
    EyeAligner,
    Flattener,
    HTL3Transformer,
    IlluminationNormalizer,
    LocalPatternHistogram,
    MeanFaceMask,
    RegionCropper,
    Resizer,
    SlidingDCT,
    ZernikeMoments,
)


@dataclass  # A function's repr holds its address, and parallel workers need equal test names.
class EndsOfFirstRow:
    def __call__(self, pixels):
        return -0.5, 0, pixels.shape[1] - 0.5, 0


TO_IMAGES = [
    Downsampler(),
    IlluminationNormalizer(),
    IlluminationNormalizer("equalize"),
    MeanFaceMask(0.9),
    RegionCropper(),
]
TO_TABLES = [
    Flattener(),
    LocalPatternHistogram(grid=2),
    LocalPatternHistogram("ltp", grid=(2, 3)),
    SlidingDCT(max_frequency=3, keep_dc=False),
    ZernikeMoments(5),
    ZernikeMoments(5, output="complex"),
]
ANY_SIZE = [Resizer((9, 7)), EyeAligner(8, detector=EndsOfFirstRow())]
STEPS = TO_IMAGES + TO_TABLES + ANY_SIZE
# The checks' tables are as narrow as one column, so these steps must fit a single pixel.
ON_FLAT_ROWS = [
    clone(step).set_params(image_shape=(1, -1))
    for step in [
        *TO_IMAGES,
        *ANY_SIZE,
        Flattener(),
        LocalPatternHistogram("ltp", grid=1, radius=1),
        SlidingDCT(1),
        ZernikeMoments(4, radius=10),
    ]
]


@pytest.fixture(scope="module")
def levels():
    return np.random.default_rng(0).integers(0, 256, (5, 20, 17), dtype=np.uint8)


@parametrize_with_checks(ON_FLAT_ROWS)
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("step", STEPS, ids=repr)
class TestEveryStep:
    def test_all_forms_of_input_agree(self, step, levels, tmp_path):
        paths = [tmp_path / f"{index}.png" for index in range(len(levels))]
        for path, image in zip(paths, levels, strict=True):
            Image.fromarray(image).save(path)
        frozen = np.asfortranarray(levels / np.float32(255))
        frozen.flags.writeable = False
        expected = clone(step).fit_transform(levels)
        assert expected.dtype == np.float32
        for X in (paths, list(levels), frozen, np.stack([levels] * 3, axis=-1)):
            assert_allclose(clone(step).fit_transform(X), expected, atol=1e-5)
        on_rows = clone(step).set_params(image_shape=(20, 17))
        assert_array_equal(on_rows.fit_transform(levels.reshape(5, -1)), expected)

    def test_an_image_does_not_depend_on_its_batch(self, step):
        rng = np.random.default_rng(1)
        images = (rng.random((30, 64, 72)) * rng.uniform(0.1, 9, (30, 1, 1))).astype(np.float32)
        before = images.copy()
        fitted = clone(step).fit(images)
        together = fitted.transform(images)
        restored = pickle.loads(pickle.dumps(fitted))
        for index in (0, 13, 14, 29):
            assert_allclose(restored.transform(images[[index]])[0], together[index], atol=1e-3)
        assert_array_equal(images, before)
        assert not np.shares_memory(together, images)

    @pytest.mark.parametrize("level", [0, 0.3, -7, 1e30])
    def test_flat_images_give_finite_results(self, step, level):
        assert np.isfinite(clone(step).fit_transform(np.full((2, 12, 12), level))).all()

    def test_bad_input_is_named(self, step, levels):
        with pytest.raises(NotFittedError):
            clone(step).transform(levels)
        with pytest.raises(ValueError, match="empty"):
            clone(step).fit([])
        spoilt = np.ones((400, 20, 17))
        spoilt[333, 4, 4] = np.nan
        with pytest.raises(ValueError, match="Image 333 contains NaN"):
            clone(step).fit_transform(spoilt)


@pytest.mark.parametrize("step", TO_IMAGES + TO_TABLES, ids=repr)
def test_mixed_sizes_need_a_resizer(step, levels):
    mixed = [*levels[:3], levels[3].T]
    with pytest.raises(ValueError, match=r"Image 3 has shape \(17, 20\).*Resizer"):
        clone(step).fit_transform(mixed)
    with pytest.raises(ValueError, match=r"Image 0 has shape \(17, 20\)"):
        clone(step).fit(levels).transform(levels.mT)
    assert len(make_pipeline(Resizer(16), clone(step)).fit_transform(mixed)) == 4


@pytest.mark.parametrize("step", TO_IMAGES + ANY_SIZE, ids=repr)
def test_steps_to_images_stay_arrays(step, levels):
    assert clone(step).fit_transform(levels).ndim == 3
    assert not hasattr(step, "set_output")


@pytest.mark.parametrize("step", TO_IMAGES + ANY_SIZE, ids=repr)
def test_a_pipeline_names_its_features_through_steps_to_images(step, levels):
    with config_context(transform_output="pandas"):
        pipeline = make_pipeline(clone(step), Flattener())
        frame = pipeline.fit_transform(levels)
    assert_array_equal(pipeline.get_feature_names_out(), frame.columns)


def test_text_among_flat_rows_is_refused_by_its_column():
    rows = pd.DataFrame({"a": [0.1, 0.2], "note": pd.Categorical(["x", "y"])})
    with pytest.raises(ValueError, match="column 'note'"):
        Resizer(image_shape=(1, 2)).fit(rows)


@pytest.mark.parametrize("step", TO_TABLES, ids=repr)
def test_steps_to_tables_name_their_columns(step, levels):
    images = pd.DataFrame({"image": list(levels)}, index=list("vwxyz"))
    frame = clone(step).set_output(transform="pandas").fit_transform(images)
    assert frame.columns.is_unique
    assert list(frame.index) == list("vwxyz")
    assert_array_equal(frame, clone(step).fit_transform(levels))


@pytest.mark.parametrize(
    ("step", "message"),
    [
        (Resizer(0), "size"),
        (Resizer((4, 4, 4)), "size"),
        (Downsampler(1.5), "factor"),
        (MeanFaceMask(2), "threshold"),
        (RegionCropper("nose"), "region must be"),
        (RegionCropper((0, 0, 21, 5)), "bottom of region, in pixels"),
        (RegionCropper((0, 0.5, 1, 0.5)), "right of region, as a share"),
        (RegionCropper((0, None, 1, 1)), "left of region"),
        (IlluminationNormalizer("clahe"), "method"),
        (IlluminationNormalizer(gamma=0), "gamma"),
        (IlluminationNormalizer(sigmas=1), "sigmas"),
        (IlluminationNormalizer(sigmas=(2, 1)), r"sigmas\[1\]"),
        (SlidingDCT(18), "does not fit"),
        (SlidingDCT(step=0), "step"),
        (SlidingDCT(max_frequency=0, keep_dc=False), "no coefficient"),
        (LocalPatternHistogram(grid=18), "more cells"),
        (LocalPatternHistogram(n_points=24), "n_points"),
        (LocalPatternHistogram(radius=1e9), "radius"),
        (ZernikeMoments(-1), "degree"),
        (ZernikeMoments(output="phase"), "output"),
        (EyeAligner(detector="dlib"), "detector"),
        (EyeAligner(image_shape=(4, 4)), "image_shape must be None"),
        (EyeAligner(eye_distance=40), "eye_distance"),
    ],
    ids=str,
)
def test_wrong_parameters_are_refused_in_fit(step, message, levels):
    with pytest.raises(ValueError, match=message):
        step.fit(levels)


def test_steps_chain_into_eigenfaces_and_are_searched():
    faces = make_faces(3, 6, size=(48, 48), variation=0.3)
    pipeline = make_pipeline(
        IlluminationNormalizer("equalize"),
        MeanFaceMask(),
        Downsampler(),
        RegionCropper((0.1, 0.1, 0.9, 0.9)),
        Flattener(),
        PCA(6),
        KNeighborsClassifier(1),
    )
    search = GridSearchCV(pipeline, {"downsampler__factor": [2, 4]}, cv=2, error_score="raise")
    assert search.fit(faces.images, faces.target).best_score_ > 0.8


def test_steps_lead_into_htl3(levels):
    steps = Resizer(32), IlluminationNormalizer(), HTL3Transformer(image_size=121)
    assert make_pipeline(*steps).fit_transform(levels[:1]).shape == (1, 256)
