import subprocess
import sys
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from sklearn.feature_selection import SelectKBest
from sklearn.metrics import balanced_accuracy_score
from sklearn.model_selection import GridSearchCV, cross_val_score

from skfacesel import make_face_pipeline
from skfacesel.datasets import load_faces, make_faces
from skfacesel.model_selection import PerClassSplit

QUICKSTART = Path(__file__).parents[1] / "examples" / "quickstart.py"


@pytest.fixture(scope="module")
def faces():
    return make_faces(n_people=3, n_images=20, variation=0.4, random_state=0)


def quick_pipeline(*arguments, **options):
    """The face pipeline on a smaller canvas."""
    pipeline = make_face_pipeline(*arguments, **options)
    return pipeline.set_params(features__image_size=85, features__mirror=False)


def held_out_score(pipeline, faces, n_train):
    """Train on the first ``n_train[i]`` images of person i, and test on each one's last five."""
    people = [np.flatnonzero(faces.target == name) for name in np.unique(faces.target)]
    train = np.concatenate([rows[:count] for rows, count in zip(people, n_train, strict=False)])
    test = np.concatenate([rows[-5:] for rows in people[: len(n_train)]])
    pipeline.fit(faces.images[train], faces.target[train])
    return balanced_accuracy_score(faces.target[test], pipeline.predict(faces.images[test]))


@pytest.mark.parametrize("selection", ["union", "uab", "iab", "ueab", None, SelectKBest(k=300)])
def test_every_selection_recognises_easy_faces(faces, selection):
    pipeline = make_face_pipeline(selection).set_params(features__mirror=False)
    assert list(pipeline.named_steps) == ["features", "select", "scale", "classify"]
    assert held_out_score(pipeline, faces, [15, 15, 15]) >= 0.9
    assert (pipeline["classify"].n_features_in_ < 37_632) == (selection is not None)


@pytest.mark.parametrize("n_train", [[8, 8], [1, 1], [1, 1, 1], [2, 2, 2], [15, 2, 1]], ids=str)
@pytest.mark.parametrize("selection", ["union", None])
def test_few_people_few_images_and_unequal_classes(faces, selection, n_train):
    assert held_out_score(make_face_pipeline(selection), faces, n_train) >= 0.8


def test_shuffled_labels_score_at_chance(faces):
    rng = np.random.default_rng(0)
    pipeline, scores = quick_pipeline(), []
    for _ in range(3):
        labels = rng.permutation(faces.target)
        scores.extend(cross_val_score(pipeline, faces.images, labels, cv=3, error_score="raise"))
    # 180 predictions at a chance of 1/3 have a standard error of 0.035.
    assert np.mean(scores) == pytest.approx(1 / 3, abs=0.1)
    # With the selection made on all rows, the same test does see the leak.
    leaked = pipeline[:2].fit_transform(faces.images, labels)
    assert cross_val_score(pipeline[2:], leaked, labels, cv=3).mean() > 0.6


def test_search_over_alpha_beta_and_k(faces):
    grid = {"select__alpha": [2, 10], "select__beta": [1], "select__k": [None, 40]}
    search = GridSearchCV(quick_pipeline(), grid, cv=2, n_jobs=2, error_score="raise")
    search.fit(faces.images, faces.target)
    assert search.best_score_ > 0.9
    for selector in search.best_estimator_["select"].selectors_:
        assert selector.alpha_ >= search.best_params_["select__alpha"]


def test_flat_rows_give_the_same_scores_and_frames_keep_the_names(faces):
    images, y = faces.images[::4], faces.target[::4]
    expected = quick_pipeline().fit(images, y).decision_function(images)
    rows = images.reshape(len(images), -1)
    pipeline = quick_pipeline(image_shape=images.shape[1:]).set_output(transform="pandas")
    assert_allclose(pipeline.fit(rows, y).decision_function(rows), expected, atol=1e-4)
    assert_array_equal(pipeline["classify"].feature_names_in_, pipeline[:2].get_feature_names_out())


def test_paths_of_mixed_sizes_and_pandas_labels_give_the_same_scores(faces, tmp_path):
    images = [np.uint8(255 * pixels[cut:]) for cut, pixels in enumerate(faces.images[::10])]
    paths = [tmp_path / f"{index}.png" for index in range(len(images))]
    for pixels, path in zip(images, paths, strict=True):
        Image.fromarray(pixels).save(path)
    y = faces.target[::10]
    series = pd.Series(y, index=range(6, 0, -1), dtype="category")
    expected = quick_pipeline().fit(images, y).decision_function(images)
    assert_allclose(
        quick_pipeline().fit(paths, series).decision_function(paths), expected, atol=1e-4
    )


def test_one_image_under_two_names_spoils_no_other(faces):
    images, y = faces.images[::5], faces.target[::5]
    pipeline = quick_pipeline().fit([*images, images[0]], [*y, y[-1]])
    assert_array_equal(pipeline.predict(images[1:]), y[1:])


@pytest.mark.filterwarnings("ignore:No features were selected")
def test_nothing_to_select_stops_the_fit_and_names_the_stage(faces):
    with (
        pytest.warns(UserWarning, match="'entropy filter' left none"),
        pytest.raises(ValueError, match="0 feature"),
    ):
        quick_pipeline().fit(faces.images[[0, 0]], ["ann", "bob"])


def test_a_saved_pipeline_predicts_the_same_in_a_new_process(faces, tmp_path):
    pipeline = quick_pipeline().fit(faces.images[::4], faces.target[::4])
    joblib.dump((pipeline, faces.images), tmp_path / "saved")
    program = (
        "import joblib; pipeline, images = joblib.load('saved');"
        "joblib.dump(pipeline.decision_function(images), 'scores')"
    )
    subprocess.run([sys.executable, "-c", program], cwd=tmp_path, check=True)
    expected = pipeline.decision_function(faces.images)
    assert_allclose(joblib.load(tmp_path / "scores"), expected, atol=1e-5)


def test_an_unknown_selection_is_refused():
    with pytest.raises(ValueError, match=r"selection.*'union'.*got 'onion'"):
        make_face_pipeline("onion")


def test_defaults_on_real_faces(shared):
    faces = load_faces(shared / "data" / "orl")
    images, y = faces.images[-80:], faces.target[-80:]
    splitter = PerClassSplit(5, n_splits=1, random_state=0)
    assert cross_val_score(make_face_pipeline(), images, y, cv=splitter)[0] >= 0.97


def test_quickstart_on_a_folder(faces, tmp_path):
    for index in range(0, 60, 5):
        folder = tmp_path / faces.target[index]
        folder.mkdir(exist_ok=True)
        Image.fromarray(np.uint8(255 * faces.images[index])).save(folder / f"{index}.png")
    output = subprocess.check_output([sys.executable, QUICKSTART, tmp_path], text=True)
    assert "3 people, 6 training images, 6 held out" in output
    for line in ("entropy filter", "selected features", "all features", "Seconds"):
        assert line in output
