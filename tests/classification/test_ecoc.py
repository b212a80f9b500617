import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from joblib import parallel_config
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse import coo_array
from sklearn.calibration import CalibratedClassifierCV
from sklearn.datasets import make_blobs
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression, RidgeClassifier
from sklearn.metrics import confusion_matrix
from sklearn.model_selection import KFold, ShuffleSplit, cross_val_predict, train_test_split
from sklearn.multiclass import OneVsRestClassifier
from sklearn.naive_bayes import GaussianNB, MultinomialNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.estimator_checks import parametrize_with_checks

from skfacesel import AlphaBetaKSelector, ECOCSeparabilityCoder, separability_matrix
from tests.classification.test_codes import assert_sound

CODES = ["compact", "ovr", "ovo", "dense_random", "exhaustive"]


def blobs(sizes=(20,) * 5, spread=0.5):
    return make_blobs(list(sizes), n_features=6, cluster_std=spread, random_state=0)


def coder(estimator=None, **parameters):
    return ECOCSeparabilityCoder(SVC() if estimator is None else estimator, **parameters)


@parametrize_with_checks([ECOCSeparabilityCoder(cv=2)])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("decoding", ["loss", "hamming", "euclidean"])
@pytest.mark.parametrize("code", ["cse", *CODES])
def test_every_code_and_decoding_separates_blobs(code, decoding):
    X, y = blobs([20] * 4)
    model = coder(code=code, decoding=decoding, cv=2, random_state=0).fit(X[::2], y[::2])
    assert_sound(model.code_book_)
    assert_array_equal(model.separability_matrix_, separability_matrix(model.code_book_))
    assert_array_equal(model.predict(X), y)
    assert_array_equal(model.decision_function(X).argmax(axis=1), y)
    assert (model.stop_reason_ == "fixed_code") == (code != "cse") == (not model.extensions_)


@pytest.mark.parametrize("start", [*CODES, [[0, 0], [0, 1], [1, 0], [1, 1]]])
def test_any_start_is_extended_to_the_target(start):
    X, y = blobs([10] * 4)
    model = coder(initial_code=start, min_separability=5, max_columns=25, cv=None).fit(X, y)
    assert_sound(model.code_book_)
    assert model.stop_reason_ == "min_separability"
    assert model.separability_matrix_[np.triu_indices(4, 1)].min() >= 5
    for extension in model.extensions_:
        assert model.code_book_[extension["pair"], extension["column"]].prod() == -1


def test_the_confused_pair_starts_together_and_is_extended_first():
    centres = [[0, 0], [20, 0], [0, 20], [1, 0], [20, 20]]
    X, y = make_blobs(200, centers=centres, random_state=0)
    model = coder().fit(X, np.array(list("abcde"))[y])
    assert separability_matrix(model.code_book_[:, :3])[0, 3] == 1
    first = model.extensions_[0]
    assert (first["pair"], first["column"], model.stop_reason_) == (("a", "d"), 3, "max_columns")
    assert first["confusion"] > 10
    assert model.code_book_.shape == (5, 5)


def test_confusion_is_out_of_fold():
    X, y = blobs(spread=8)
    model = coder(SVC(C=1e3), code="ovr", decoding="euclidean", cv=KFold(3)).fit(X, y)
    expected = cross_val_predict(OneVsRestClassifier(SVC(C=1e3)), X, y, cv=KFold(3))
    assert_array_equal(model.confusion_matrix_, confusion_matrix(y, expected))


@pytest.mark.parametrize(("cv", "fits_a_column"), [(3, 4), (None, 1), (ShuffleSplit(1), 2)])
def test_no_column_is_fitted_twice(cv, fits_a_column):
    fits = []

    class Counted(SVC):
        def fit(self, X, y):
            fits.append(len(y))
            return super().fit(X, y)

    model = coder(Counted(), cv=cv).fit(*blobs())
    assert len(fits) == fits_a_column * len(model.estimators_) == fits_a_column * 5


def test_workers_change_nothing():
    X, y = blobs([5] * 20, spread=4)
    with parallel_config("threading"):
        parallel = coder(n_jobs=2, max_columns=9).fit(X, y).decision_function(X)
    assert_array_equal(parallel, coder(max_columns=9).fit(X, y).decision_function(X))


@pytest.mark.parametrize("code", ["cse", *CODES, [[1], [-1]]])
def test_two_classes_give_the_base_learner(code):
    X, y = blobs([20, 20], spread=8)
    model = coder(LinearDiscriminantAnalysis(), code=code).fit(X, y)
    expected = LinearDiscriminantAnalysis().fit(X, y).decision_function(X)
    assert_allclose(model.decision_function(X), expected)


@pytest.mark.parametrize("sizes", [(30, 30, 1, 2), (1, 1, 1), (2, 2, 2, 2), (1, 1)])
def test_tiny_classes_are_learnt(sizes):
    X, y = blobs(sizes)
    model = ECOCSeparabilityCoder().fit(X, y)
    assert_array_equal(model.predict(X + 0.05), y)
    assert_array_equal(model.confusion_matrix_.sum(axis=1), sizes)


def test_a_hundred_classes():
    X, y = blobs([6] * 100)
    X, X_test, y, y_test = train_test_split(X, y, test_size=200, stratify=y, random_state=0)
    model = coder(SVC(C=10), cv=2).fit(X, y)
    assert_sound(model.code_book_)
    assert model.code_book_.shape == (100, 100)
    assert model.score(X_test, y_test) > 0.95


@pytest.mark.parametrize(
    "learner", [GaussianNB(), KNeighborsClassifier(), DecisionTreeClassifier(random_state=0)]
)
def test_learners_with_probabilities_only(learner):
    X, y = blobs()
    assert coder(learner).fit(X[::2], y[::2]).score(X[1::2], y[1::2]) > 0.9


def test_a_pipeline_selects_features_for_each_column():
    y = np.arange(90) % 3
    X = np.random.default_rng(0).normal(size=(90, 10))
    X[:, :3] += 10 * np.eye(3)[y]
    learner = make_pipeline(AlphaBetaKSelector(alpha=1, beta=0, effort=0), SVC())
    model = coder(learner, code="ovr").fit(X, y)
    assert [pipe[0].get_support(True).tolist() for pipe in model.estimators_] == [[0], [1], [2]]
    assert coder(learner).fit(X, y).score(X, y) == 1


def test_an_added_column_that_the_learner_refuses_is_reported_and_skipped():
    X, y = blobs()
    with pytest.warns(UserWarning, match="refused a column for the classes .*n_neighbors"):
        model = coder(KNeighborsClassifier(60), initial_code="ovr", max_columns=6).fit(X, y)
    assert (len(model.estimators_), model.extensions_) == (5, [])
    with pytest.raises(ValueError, match="n_neighbors"):
        coder(KNeighborsClassifier(200)).fit(X, y)


def test_sparse_and_precomputed_input_equal_dense():
    X, y = blobs(spread=4)
    expected = coder(SVC(kernel="linear")).fit(X, y).decision_function(X[:9])
    sparse = coder(SVC(kernel="linear")).fit(coo_array(X), y)
    assert_allclose(sparse.decision_function(coo_array(X[:9])), expected, atol=0.05)
    plain = coder(SVC(kernel="linear"), code="ovo").fit(X, y).decision_function(X[:9])
    kernel = coder(SVC(kernel="precomputed"), code="ovo").fit(X @ X.T, y)
    assert_allclose(kernel.decision_function(X[:9] @ X.T), plain, atol=0.05)


def test_missing_values_are_the_base_learners_affair():
    X, y = blobs()
    X[::7, 0] = X[:, 1] = np.nan
    learner = make_pipeline(SimpleImputer(keep_empty_features=True), SVC())
    assert coder(learner).fit(X, y).score(X, y) == 1
    with pytest.raises(ValueError, match="NaN"):
        coder().fit(X, y)


@pytest.mark.parametrize(
    "frame", [lambda data: pd.DataFrame(data, np.arange(30)[::-1]), pl.DataFrame]
)
def test_frames_reach_the_base_learner_with_their_names(frame):
    y = np.array(list("abc") * 10)
    X = frame({"colour": y.tolist(), "size": np.ones(30)})
    colour = FunctionTransformer(lambda rows: rows[["colour"]].to_numpy())
    learner = make_pipeline(colour, OneHotEncoder(handle_unknown="ignore"), SVC())
    model = coder(learner, cv=None).fit(X, y)
    assert_array_equal(model.predict(X), y)


def test_reordered_columns_are_refused():
    X, y = blobs()
    frame = pd.DataFrame(X, columns=list("abcdef"))
    with pytest.raises(ValueError, match="feature names should match"):
        coder(cv=None).fit(frame, y).predict(frame[list("fedcba")])


def test_text_reaches_the_base_learner():
    texts, y = ["red apple", "blue sky", "green leaf"] * 5, [0, 1, 2] * 5
    model = coder(make_pipeline(CountVectorizer(), MultinomialNB())).fit(texts, y)
    assert_array_equal(model.predict(["sky", "leaf"]), [1, 2])


def test_a_learner_that_works_in_place_leaves_the_input_alone():
    X, y = blobs()
    original = X.copy()
    assert coder(make_pipeline(StandardScaler(copy=False), SVC())).fit(X, y).score(X, y) == 1
    assert_array_equal(X, original)


def test_calibration_gives_probabilities():
    X, y = blobs([20] * 3)
    chances = CalibratedClassifierCV(coder(), cv=2).fit(X, y).predict_proba(X)
    assert_allclose(chances.sum(axis=1), 1)
    assert chances[np.arange(60), y].min() > 0.7


def test_the_vote_makes_up_for_a_weak_learner():
    X, y = make_blobs(400, centers=[[5 * k, 0] for k in range(5)], random_state=0)
    alone, voted = (
        coder(RidgeClassifier(), code="ovr", n_neighbors=k, decoding=decoding)
        .fit(X[:200], y[:200])
        .score(X[200:], y[200:])
        for k, decoding in [(0, "euclidean"), (20, "loss")]
    )
    assert alone < 0.6 < 0.85 < voted


@pytest.mark.parametrize("learner", [SVC(C=10), GaussianNB()])
def test_the_vote_does_no_harm_where_the_learner_memorises(learner):
    X, y = make_blobs(400, n_features=200, centers=20, cluster_std=12, random_state=0)
    X, X_test, y, y_test = train_test_split(X, y, test_size=0.6, stratify=y, random_state=0)
    alone, voted = (coder(learner, n_neighbors=k).fit(X, y).score(X_test, y_test) for k in (0, 20))
    assert voted >= alone > 0.15


def test_the_vote_does_no_harm_where_the_folds_score_larger_than_the_final_learner():
    class LogOdds(GaussianNB):
        def decision_function(self, X):
            return self.predict_log_proba(X) @ [-1, 1]

    X, y = make_blobs(400, n_features=200, centers=20, cluster_std=12, random_state=0)
    X, X_test, y, y_test = train_test_split(X, y, test_size=0.5, stratify=y, random_state=0)
    assert coder(LogOdds(), code="ovr").fit(X, y).score(X_test, y_test) > 0.9


def test_the_default_learner_ignores_large_offsets():
    X, y = blobs(spread=4)
    plain, moved = (np.c_[X + offset, np.full(len(X), offset)] for offset in (0, 1.7e9))
    expected = ECOCSeparabilityCoder().fit(plain, y).predict(plain)
    assert_array_equal(ECOCSeparabilityCoder().fit(moved, y).predict(moved), expected)


def test_a_refit_on_text_forgets_the_earlier_table():
    X, y = blobs([5] * 3)
    model = coder(cv=None).fit(pd.DataFrame(X, columns=list("abcdef")), y)
    model.set_params(estimator=make_pipeline(CountVectorizer(), MultinomialNB()))
    model.fit([f"word{label}" for label in y], y)
    assert not hasattr(model, "n_features_in_")
    assert not hasattr(model, "feature_names_in_")


def test_a_pickle_names_no_private_module():
    pickled = pickle.dumps(coder().fit(*blobs()))
    assert pickled.count(b"skfacesel") == 1


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"estimator": LinearRegression()}, "decision_function or predict_proba"),
        ({"estimator": SVC}, "classifier instance"),
        ({"code": "sparse"}, "code must be 'cse' or"),
        ({"code": [[1], [-1]]}, "code has 2 rows"),
        ({"initial_code": "cse"}, "initial_code must be"),
        ({"min_separability": 0}, "min_separability must be"),
        ({"max_columns": 2}, "initial_code needs 3 columns for 5 classes"),
        ({"max_columns": 2, "code": "dense_random"}, "code needs 3 columns"),
        ({"max_columns": 9, "code": "ovo"}, "code needs 10 columns"),
        ({"decoding": "vote"}, "decoding must be"),
        ({"n_neighbors": -1}, "n_neighbors must be"),
        ({"cv": 1}, "cv must be"),
        ({"cv": []}, "cv gave no splits"),
    ],
)
def test_wrong_parameters_are_named(parameters, message):
    with pytest.raises(ValueError, match=message):
        coder(**parameters).fit(*blobs())
