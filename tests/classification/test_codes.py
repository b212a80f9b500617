from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from numpy.testing import assert_array_equal
from scipy.spatial.distance import cdist

from skfacesel import separability_matrix
from skfacesel.classification import _codes
from skfacesel.classification._extension import Extender


def assert_sound(code):
    assert len({tuple(row) for row in code}) == len(code)
    assert all(-1 in column and 1 in column for column in code.T)
    assert len({tuple(column) for column in np.hstack([code, -code]).T}) == 2 * code.shape[1]


def random_affinity(n_classes, seed):
    half = np.triu(np.random.default_rng(seed).random((n_classes, n_classes)) ** 4, 1)
    return half + half.T


@given(arrays(int, array_shapes(min_dims=2, max_dims=2), elements=st.sampled_from([-1, 0, 1])))
def test_separability_counts_opposite_signs(code):
    code[0, 0] = -1
    expected = [[sum(one * other == -1) for one in code] for other in code]
    assert_array_equal(separability_matrix(code), expected)


def test_separability_of_a_binary_code_is_the_hamming_distance():
    bits = np.random.default_rng(0).integers(2, size=(7, 12))
    for code in bits, bits.astype(bool), 2.0 * bits - 1:
        assert_array_equal(separability_matrix(code), cdist(bits, bits, "cityblock"))


@pytest.mark.parametrize(
    ("code", "reason"),
    [
        ([1, -1, 1], "row per class"),
        (np.empty((3, 0)), "at least one column"),
        ([[1, 1], [1], [1, -1]], "matrix of numbers"),
        ([[1, 1], [-1, 2], [1, -1]], r"got 2.0 at \[1, 1\]"),
        ([[1, 1], [-1, np.nan], [1, -1]], "got nan"),
        ([[1], [-1]], "2 rows, but y has 3 classes"),
        ([[1, 1, 1], [-1, 1, 0], [1, -1, 1]], "Column 2 of code is constant"),
        ([[1, 1, 1], [-1, 1, -1], [1, -1, 1]], "Column 2 of code repeats column 0"),
        ([[1, 1, -1], [-1, 1, -1], [1, -1, 1]], "Column 2 of code mirrors column 1"),
        ([[1], [-1], [1]], "'a' and 'c' are not distinct"),
        ([[1, 1], [-1, -1], [1, 0]], "'a' and 'c' are not distinct"),
    ],
)
def test_a_bad_matrix_is_refused_with_the_reason(code, reason):
    with pytest.raises(ValueError, match=reason):
        _codes.check_code(code, ["a", "b", "c"], "code")


@pytest.mark.parametrize("n_classes", range(2, 10))
def test_fixed_codes_are_sound_and_have_their_textbook_separability(n_classes):
    pairs = np.triu_indices(n_classes, 1)
    for code, distance in [
        (_codes.one_vs_rest_code(n_classes), min(2, n_classes - 1)),
        (_codes.one_vs_one_code(n_classes), 1),
        (_codes.exhaustive_code(n_classes), 2 ** (n_classes - 2)),
    ]:
        assert_sound(code)
        assert set(separability_matrix(code)[pairs]) == {distance}


@given(st.integers(2, 20), st.integers(0, 12), st.integers(0, 99))
def test_a_random_code_is_sound_at_every_length(n_classes, extra, seed):
    length = _codes.fewest_columns(n_classes) + extra
    code = _codes.dense_random_code(n_classes, length, np.random.RandomState(seed))
    assert_sound(code)
    assert code.shape[1] == min(length, 2 ** (n_classes - 1) - 1)


@given(st.integers(2, 12), st.integers(0, 99))
def test_no_swap_of_codewords_improves_the_compact_code(n_classes, seed):
    affinity = random_affinity(n_classes, seed)
    code = _codes.compact_code(affinity)
    assert_sound(code)
    assert code.shape[1] == np.ceil(np.log2(n_classes))
    cost = (affinity * separability_matrix(code)).sum()
    for one, other in combinations(range(n_classes), 2):
        swapped = code.copy()
        swapped[[one, other]] = code[[other, one]]
        assert (affinity * separability_matrix(swapped)).sum() >= cost - 1e-6


@pytest.mark.parametrize("build", [_codes.exhaustive_code, _codes.one_vs_one_code])
def test_a_huge_code_is_refused(build):
    with pytest.raises(ValueError, match="more than 20,000 columns"):
        build(1000)


def extend(code, confusion, *, class_size=50, **limits):
    extender = Extender(code, np.full(len(code), class_size), **limits)
    while proposals := extender.propose(code, confusion):
        for (one, other), column in proposals:
            assert separability_matrix(code)[one, other] < limits["target"]
            assert column[one] * column[other] == -1
            code = np.column_stack([code, column])
    return code, extender.stop_reason


@given(st.integers(2, 25), st.integers(1, 4), st.integers(5, 60), st.integers(0, 99))
def test_extension_keeps_the_code_sound_and_stops_for_a_true_reason(n, target, budget, seed):
    start = _codes.compact_code(np.zeros((n, n)))
    code, reason = extend(start, random_affinity(n, seed), target=target, budget=budget)
    assert_sound(code)
    assert code.shape[1] <= budget
    least = separability_matrix(code)[np.triu_indices(n, 1)].min()
    assert {
        "min_separability": least >= target,
        "max_columns": least < target and code.shape[1] == budget,
        "no_new_column": least == 3 ** (n - 2),
    }[reason]


def test_extension_can_use_up_every_column_there_is():
    code, reason = extend(_codes.one_vs_rest_code(4), random_affinity(4, 0), target=99, budget=99)
    assert (code.shape[1], reason) == ((3**4 - 2 * 2**4 + 1) // 2, "no_new_column")


@pytest.mark.parametrize(("class_size", "n_members"), [(50, 3), (4, 5)])
def test_a_class_faces_its_main_rivals_and_more_if_rows_are_few(class_size, n_members):
    confusion = np.zeros((8, 8))
    confusion[2, [5, 7, 0]] = 5, 4, 1
    start = _codes.compact_code(np.zeros((8, 8)))
    code, _ = extend(start, confusion, class_size=class_size, target=4, budget=4)
    assert_array_equal(code[[2, 5, 7], 3], [1, -1, -1])
    assert np.count_nonzero(code[:, 3]) == n_members
