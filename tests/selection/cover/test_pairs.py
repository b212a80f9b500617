"""Counts on packed bits against the plain definition, at the edges of words and integer types."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from skfacesel.selection._categories import encode
from skfacesel.selection.cover._pairs import RowPairs
from skfacesel.selection.cover._problem import Problem, tightest
from skfacesel.selection.cover._table import coverage, merge_rows
from tests.selection.cover.reference import Definition


@pytest.mark.parametrize(
    ("n_rows", "n_columns", "n_values"),
    [(14, 64, 2), (14, 65, 5), (14, 126, 999), (14, 128, 999), (200, 3, 999), (4, 33_000, 999)],
)
def test_capacity_and_coverage_equal_the_definition(n_rows, n_columns, n_values):
    rng = np.random.default_rng(0)
    X = rng.integers(0, n_values, (n_rows, n_columns)) * 1.0
    X[0], X[1], X[2] = 0, 1, 1
    X[3:][rng.random(X[3:].shape) < 0.1] = np.nan
    y = np.r_[0, 1, 1, rng.integers(0, 3, n_rows - 3)]
    truth, (codes, _) = Definition(X, y), encode(X)
    pairs = RowPairs(merge_rows(codes, y))
    multiplicity = pairs.multiplicity(np.arange(pairs.n_pairs))
    lines = [*pairs.line_multiplicities(False), *pairs.line_multiplicities(True)]
    assert np.array_equal(np.concatenate(lines), multiplicity)
    capacity = np.repeat(Problem(pairs).capacity, multiplicity)
    for found, matrix in zip(np.split(capacity, [len(truth.A)]), (truth.A, truth.B), strict=True):
        assert np.array_equal(np.sort(found), np.sort(matrix.sum(axis=1)))
    assert np.array_equal(coverage(codes, y), truth.A.sum(axis=0) + truth.B.sum(axis=0))


@given(st.lists(st.integers(-128, 127), max_size=60), st.integers(1, 20), st.integers(1, 50))
def test_tightest_takes_the_least_slack_and_no_idle_pair(values, count, copies):
    slack = np.array(values * copies, dtype=np.int8)
    expected = sorted(slack[slack < 127])[:count]
    assert sorted(slack[tightest(slack, count)]) == expected
