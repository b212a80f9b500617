import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.testing import assert_array_equal
from sklearn import datasets

from skfacesel import EntropyFilter, MDLDiscretizer
from skfacesel.discretization import _mdl
from skfacesel.discretization._entropy import Sample
from skfacesel.discretization._screen import Screen
from skfacesel.discretization._search import search_first_cuts
from skfacesel.discretization._sorting import sort_labels, sort_rows
from tests.discretization.definition import plain_cuts


def cuts(X, y, n_jobs=None, **fit_params):
    fitted = MDLDiscretizer(n_jobs=n_jobs).fit(X, y, **fit_params)
    return [column.tolist() for column in fitted.cut_points_]


def random_table(seed, n_columns=4):
    """Classes of unequal size, and columns from noise to clear signal, with ties."""
    rng = np.random.default_rng(seed)
    n_rows, n_classes = rng.integers(4, 60), rng.integers(2, 10)
    y = np.r_[0, 1, rng.choice(n_classes, n_rows, p=rng.dirichlet(np.full(n_classes, 2)))]
    centres = rng.normal(size=(n_classes, n_columns)) * rng.uniform(0, 6, n_columns)
    X = np.round((centres[y] + rng.normal(size=(len(y), n_columns))) * rng.choice([1, 8])) / 8
    return X, y, rng


@pytest.mark.parametrize("name", ["iris", "wine", "breast_cancer", "digits"])
def test_cuts_equal_those_of_weka_orange_and_r(shared, name):
    reference = json.loads((shared / "reference" / "mdl_cuts.json").read_text())
    assert cuts(*getattr(datasets, f"load_{name}")(return_X_y=True)) == reference[name]


def test_iris_cuts_equal_those_of_weka():
    expected = [[5.55, 6.15], [2.95, 3.35], [2.45, 4.75], [0.8, 1.75]]
    np.testing.assert_allclose(cuts(*datasets.load_iris(return_X_y=True)), expected)


@pytest.mark.parametrize("dtype", [np.float32, np.float64, np.int16])
@settings(max_examples=25)
@given(seed=st.integers(0, 10**6))
def test_cuts_equal_the_definition(dtype, seed):
    X, y, _ = random_table(seed)
    X = (X * 8).astype(dtype)
    assert cuts(X, y) == plain_cuts(X, y)


@given(seed=st.integers(0, 10**6))
def test_missing_values_and_real_weights_follow_the_definition(seed):
    X, y, rng = random_table(seed)
    X[rng.random(X.shape) < [0, 0.1, 0.6, 1]] = -np.nan
    weights = rng.choice([0, 0.1, 0.7, 1, 2.5], len(y))
    weights[0] = 1
    assert cuts(X, y) == plain_cuts(X, y)
    assert cuts(X, y, sample_weight=weights) == plain_cuts(X, y, weights)


@given(seed=st.integers(0, 10**6))
def test_whole_weights_act_as_repeated_rows_in_any_order(seed):
    X, y, rng = random_table(seed)
    weights = np.r_[1, 1, rng.integers(0, 5, len(y) - 2)]
    rows = rng.permutation(np.arange(len(y)).repeat(weights))
    assert cuts(X, y, sample_weight=weights) == cuts(X[rows], y[rows])


@given(seed=st.integers(0, 10**6))
def test_the_screen_finds_the_first_cuts_of_the_search(seed):
    X, y, _ = random_table(seed, n_columns=60)
    sample = Sample(y)
    assert Screen.suits(X, sample)
    expected = search_first_cuts(X, sample)
    assert_array_equal(Screen(sample)(X), expected)
    assert_array_equal(Screen(sample)(X.astype(np.float32)), expected)


@pytest.mark.parametrize("n_jobs", [None, 2])
@pytest.mark.parametrize("missing", [0, 0.02])
@pytest.mark.parametrize(("dtype", "order"), [(np.float32, "F"), (np.float64, "C")])
def test_blocks_and_threads_of_a_wide_table_change_no_cut(
    monkeypatch, n_jobs, missing, dtype, order
):
    X, y, rng = random_table(3, n_columns=90)
    X[rng.random(X.shape) < missing] = np.nan
    X = np.asarray(X, dtype=dtype, order=order)
    expected = [column for part in np.hsplit(X, 9) for column in cuts(part, y)]
    assert {0, 1, 2} <= set(map(len, expected))
    monkeypatch.setattr(_mdl, "_BLOCK_VALUES", 23 * len(X))
    assert cuts(X, y, n_jobs) == expected
    assert list(EntropyFilter(n_jobs=n_jobs).fit(X, y).get_support()) == list(map(bool, expected))


@pytest.mark.parametrize("width", [32, 64])
@given(data=st.data())
def test_sorting_equals_numpy(width, data):
    close = st.sampled_from([0.0, -0.0, 1.0, 1 + np.finfo(f"f{width // 8}").eps, -np.nan])
    values = st.floats(width=width, allow_infinity=False) | close
    block = data.draw(arrays(f"f{width // 8}", (9, 3), elements=values, fill=st.nothing()))
    rows, rises, missing = sort_rows(block)
    expected = np.sort(block.T)
    assert_array_equal(np.sort(rows), np.tile(np.arange(9), (3, 1)))
    assert_array_equal(np.take_along_axis(block.T, rows, axis=1), expected)
    assert_array_equal(missing, np.isnan(block).sum(axis=0))
    known = ~np.isnan(expected[:, 1:])
    assert_array_equal(rises[:, :-1][known], (expected[:, 1:] > expected[:, :-1])[known])


@pytest.mark.parametrize("octaves", range(29, 35))
def test_labels_are_sorted_on_both_sides_of_the_32_bit_limit(octaves):
    column = np.float32([2.0**octaves, 1, 0, -1, -(2.0**octaves)])
    labels, rises, _ = sort_labels(column[:, None], np.uint8([7, 2, 0, 1, 7]))
    assert_array_equal(labels, [[7, 1, 0, 2, 7]])
    assert rises[0, :-1].all()


@pytest.mark.parametrize("weight", [None, 1.1])
def test_the_first_of_two_tied_cuts_is_taken(weight):
    # Both cuts are equally good, and the second no longer pays once the first is made.
    y = np.repeat([0, 1, 0, 1], [12, 1, 1, 12])
    assert cuts(np.arange(26)[:, None], y, sample_weight=weight) == [[11.5]]


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_cuts_part_adjacent_huge_and_tiny_floats(dtype):
    info = np.finfo(dtype)
    odd, tiniest = dtype(1) + info.eps, info.smallest_subnormal
    lower = [1, odd, info.max / 2, -info.max, -info.max, 0, tiniest, 3 * tiniest, -tiniest]
    upper = [odd, odd + info.eps, info.max, info.max, -info.max / 2, tiniest]
    upper += [2 * tiniest, 4 * tiniest, 0]
    X, y = np.array([lower, upper], dtype=dtype).repeat(5, axis=0), np.repeat([0, 1], 5)
    with np.errstate(over="ignore", invalid="ignore"):  # scikit-learn's check of X sums it
        codes = MDLDiscretizer().fit_transform(X, y)
    assert_array_equal(codes, np.tile(y[:, None], len(lower)))


def test_equal_values_are_never_parted():
    y = np.repeat([0, 1], 20)
    assert cuts(np.column_stack([np.ones(40), np.where(y, 0.0, -0.0)]), y) == [[], []]


def test_hundreds_of_classes_do_not_overflow():
    y = np.arange(700).repeat(2)
    assert cuts(y[:, None], y) == [(np.arange(699) + 0.5).tolist()]


def test_huge_weights_do_not_overflow():
    X, y = datasets.load_iris(return_X_y=True)
    weights = np.full(150, 1e15)
    wide = np.tile(X, 40)
    assert cuts(wide, y, sample_weight=weights) == plain_cuts(X, y, weights) * 40


@pytest.mark.parametrize("n_columns", [4, 200])
def test_one_class_or_no_value_at_all_gives_no_cut(n_columns):
    X, y = datasets.load_iris(return_X_y=True)
    X = np.tile(X, n_columns // 4)
    assert cuts(X, y, sample_weight=y == 1) == cuts(X * np.nan, y) == [[]] * n_columns


def test_codes_are_their_own_codes():
    X, y = datasets.load_wine(return_X_y=True)
    codes = MDLDiscretizer().fit_transform(X, y)
    assert_array_equal(MDLDiscretizer().fit_transform(codes, y), codes)
