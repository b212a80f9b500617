import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn.linear_model import RidgeClassifier
from sklearn.model_selection import cross_val_score

from skfacesel.datasets import make_faces
from skfacesel.model_selection import PerClassSplit


@pytest.mark.parametrize("size", [(8, 8), (112, 92), (9, 300), (300, 9)])
def test_shapes_and_range(size):
    faces = make_faces(2, 3, size=size, variation=2)
    assert faces.images.shape == (6, *size)
    assert faces.images.dtype == np.float32
    assert 0 <= faces.images.min() < faces.images.max() <= 1
    assert {len(column) for column in faces.values()} == {6}
    assert len(set(faces.filenames)) == 6


def test_the_seed_decides():
    first, again, other = (make_faces(2, 2, size=16, random_state=s).images for s in (1, 1, 2))
    assert_array_equal(first, again)
    assert not np.allclose(first, other)


def test_the_eyes_are_where_the_pupils_are():
    faces = make_faces(6, 3, size=(220, 200), variation=1.5)
    x, y = np.rint(faces.eyes).astype(int).reshape(-1, 2, 2).T
    assert (x[0] < x[1]).all()
    assert faces.images[np.arange(18), y, x].max() < 0.08


def test_light_falls_from_the_stated_side():
    faces = make_faces(1, 40, size=32)
    contrast = faces.images[..., 16:].mean(axis=(1, 2)) - faces.images[..., :16].mean(axis=(1, 2))
    assert np.corrcoef(contrast, faces.light)[0, 1] > 0.7


def test_people_can_be_learnt_but_not_trivially():
    faces = make_faces(10, 12, size=32)
    X, cv = faces.images.reshape(120, -1), PerClassSplit(6, n_splits=3, random_state=0)
    assert 0.3 < cross_val_score(RidgeClassifier(), X, faces.target, cv=cv).mean() < 0.9


@pytest.mark.parametrize(
    "options", [{"n_people": 0}, {"n_images": 1.5}, {"size": (96,)}, {"size": 4}, {"variation": 3}]
)
def test_wrong_parameters(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        make_faces(**options)
