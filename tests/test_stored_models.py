"""What a release saved must open whole. Running this file writes the current format's sample."""

import gzip
import pickle
import sys
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.base import BaseEstimator, clone, is_classifier
from sklearn.datasets import load_wine

import skfacesel
from skfacesel import image
from skfacesel.datasets import make_faces
from skfacesel.image.htl3 import Layer, Normalization

SAMPLES = [
    pytest.param(*sample, id=f"{file.name}-{type(sample[0]).__name__}")
    for file in sorted((Path(__file__).parent / "stored").glob("*.pickle.gz"))
    for sample in pickle.loads(gzip.decompress(file.read_bytes()))
]


def output(estimator, X):
    return estimator.decision_function(X) if is_classifier(estimator) else estimator.transform(X)


@pytest.mark.parametrize(("estimator", "X", "y", "expected"), SAMPLES)
def test_a_stored_estimator_gives_its_output_and_lacks_nothing(estimator, X, y, expected):
    assert_allclose(output(estimator, X), expected, rtol=1e-3, atol=1e-3)
    assert vars(clone(estimator).fit(X, y)).keys() <= vars(estimator).keys()


def test_every_public_estimator_has_a_stored_sample():
    public = {getattr(module, name) for module in (skfacesel, image) for name in module.__all__}
    classes = {
        item for item in public if isinstance(item, type) and issubclass(item, BaseEstimator)
    }
    assert classes == {type(sample.values[0]) for sample in SAMPLES}


def fitted_samples():
    X, y = (column[::4] for column in load_wine(return_X_y=True))
    for estimator in [
        skfacesel.MDLDiscretizer(),
        skfacesel.EntropyFilter(),
        skfacesel.AlphaBetaKSelector(2, cost=skfacesel.least_squares_cost),
        skfacesel.OneVsAllBalancer(skfacesel.LeastSquaresSelector(2), random_state=0),
        skfacesel.ConsensusSelector(k=2),
        skfacesel.LeastSquaresSelector(3),
        skfacesel.LeastSquaresClassifier(),
        skfacesel.LeastSquaresClassifier(kernel="exponential"),
        skfacesel.ECOCSeparabilityCoder(skfacesel.LeastSquaresClassifier(), random_state=0),
    ]:
        yield estimator.fit(X, y), X, y

    faces = make_faces(2, 2, size=(24, 24))
    model = [Normalization(3), Layer(8, filter_size=3, pool_size=5, normalization=Normalization(3))]
    for estimator in [
        image.HTL3Transformer(model, image_size=21, margin=0.1, mirror=True, whiten=True),
        image.Downsampler(),
        image.Flattener(),
        image.IlluminationNormalizer(),
        image.LocalPatternHistogram(),
        image.MeanFaceMask(),
        image.RegionCropper(),
        image.Resizer(16),
        image.SlidingDCT(),
        image.ZernikeMoments(4),
    ]:
        yield estimator.fit(faces.images), faces.images, None

    table = np.empty((4, 5), dtype=object)
    table[:, 0], table[:, 1:] = list(faces.images), faces.eyes
    yield image.EyeAligner(16).fit(table), table, None


if __name__ == "__main__":
    samples = [(fitted, X, y, output(fitted, X)) for fitted, X, y in fitted_samples()]
    Path(sys.argv[1]).write_bytes(gzip.compress(pickle.dumps(samples)))
