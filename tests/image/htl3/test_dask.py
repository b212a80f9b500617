import joblib
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.linear_model import RidgeClassifier
from sklearn.model_selection import RandomizedSearchCV
from sklearn.pipeline import make_pipeline

from skfacesel.datasets import make_faces
from skfacesel.image.htl3 import HTL3Transformer, ModelSampler, _network
from tests.image.htl3.definition import SMALL_MODEL

distributed = pytest.importorskip("distributed")


@pytest.fixture(scope="module")
def client():
    with (
        distributed.LocalCluster(
            n_workers=1, threads_per_worker=2, host="127.0.0.1", dashboard_address=None
        ) as cluster,
        distributed.Client(cluster) as client,
    ):
        yield client


@pytest.fixture(scope="module")
def faces():
    return make_faces(4, 6, size=(48, 48), random_state=0)


def networks_used():
    """How many times this process has run a model."""
    calls = _network._idle_networks.cache_info()
    return calls.hits + calls.misses


def on_the_cluster(client, function):
    """Return the function's result, having checked that only the workers ran models."""
    here, there = networks_used(), client.run(networks_used)
    with joblib.parallel_config(backend="dask"):
        result = function()
    assert networks_used() == here
    assert sum(client.run(networks_used).values()) >= sum(there.values()) + 2
    return result


def test_workers_compute_the_same_features(client, faces):
    htl3 = HTL3Transformer(SMALL_MODEL, image_size=48, n_jobs=-1).fit(faces.images)
    found = on_the_cluster(client, lambda: htl3.transform(faces.images))
    expected = htl3.set_params(n_jobs=1).transform(faces.images)
    assert_allclose(found, expected, atol=5e-5 * expected.max())


def test_workers_screen_models_with_the_same_result(client, faces):
    def scores():
        search = RandomizedSearchCV(
            make_pipeline(HTL3Transformer(image_size=48), RidgeClassifier()),
            {"htl3transformer__model": ModelSampler(n_layers=1, max_field=48)},
            n_iter=4,
            cv=2,
            refit=False,
            error_score="raise",
            random_state=0,
        )
        return search.fit(faces.images, faces.target).cv_results_["mean_test_score"]

    expected = scores()
    assert len(np.unique(expected)) > 1
    assert_array_equal(on_the_cluster(client, scores), expected)
