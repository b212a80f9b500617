import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse
from sklearn.datasets import load_breast_cancer, load_iris
from sklearn.utils.estimator_checks import parametrize_with_checks

from skfacesel import EntropyFilter, MDLDiscretizer

X, y = load_iris(return_X_y=True)
both = pytest.mark.parametrize("estimator", [MDLDiscretizer, EntropyFilter])


@pytest.mark.filterwarnings("ignore:.*(selected no feature|No features were selected)")
@parametrize_with_checks([MDLDiscretizer(), EntropyFilter()])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


def test_a_value_on_a_cut_goes_to_the_lower_bin_and_nan_stays():
    labels = np.repeat([0, 1, 2], 20)
    table = np.column_stack([labels, labels > 0, np.zeros(60)])
    new = np.array([-9, 0.5, 0.51, 1.5, 9, np.nan])[:, None].repeat(3, axis=1)
    assert_array_equal(
        MDLDiscretizer().fit(table, labels).transform(new).T,
        [[0, 0, 1, 1, 2, np.nan], [0, 0, 1, 1, 1, np.nan], [0, 0, 0, 0, 0, np.nan]],
    )


def test_the_filter_keeps_the_values_of_the_features_with_a_cut():
    table, labels = load_breast_cancer(return_X_y=True)
    has_cut = [len(cuts) > 0 for cuts in MDLDiscretizer().fit(table, labels).cut_points_]
    assert sum(has_cut) == 27
    assert_array_equal(EntropyFilter().fit_transform(table, labels), table[:, has_cut])


def test_the_filter_says_why_it_is_empty():
    with pytest.warns(UserWarning, match="no cut passes the MDL test") as caught:
        fitted = EntropyFilter().fit(np.ones((150, 2000)), y)
    assert not fitted.get_support().any()
    assert caught[0].filename == __file__


@both
def test_frames_keep_names_and_index_and_take_nullable_columns(estimator):
    frame = pd.DataFrame(X, columns=list("abcd"), index=np.arange(150)[::-1] * 2).astype("Float64")
    frame.iloc[3, 1] = pd.NA
    array = frame.to_numpy(dtype=float, na_value=np.nan)
    names = pd.Series(np.array(["x", "y", "z"])[y], dtype="category")
    expected = estimator().fit_transform(array, y)

    result = estimator().set_output(transform="pandas").fit_transform(frame, names)
    assert list(result.columns) == list("abcd")
    assert result.index.equals(frame.index)
    assert_array_equal(result.to_numpy(dtype=float, na_value=np.nan), expected)
    polars_frame = pl.DataFrame(array, schema=list("abcd"), nan_to_null=True)
    assert_array_equal(estimator().fit_transform(polars_frame, pl.Series(list(names))), expected)


@both
@pytest.mark.parametrize(
    ("table", "labels", "message"),
    [
        (X, X[:, 0], "continuous"),
        (X, np.zeros(150), "at least 2 classes"),
        (X[:1], y[:1], "at least 2 classes"),
        (X[:0], y[:0], "0 sample"),
        (np.where(X > 7, np.inf, X), y, "infinity"),
        (sparse.csr_array(X), y, "[Ss]parse"),
    ],
)
def test_bad_input_is_refused(estimator, table, labels, message):
    with pytest.raises((ValueError, TypeError), match=message):
        estimator().fit(table, labels)


def test_features_without_cuts_take_little_room_in_a_pickle():
    table = np.zeros((150, 10_000))
    table[:, :4] = X
    fitted = MDLDiscretizer().fit(table, y)
    stored = pickle.dumps(fitted)
    assert len(stored) < 30_000
    assert_array_equal(pickle.loads(stored).transform(table), fitted.transform(table))
