from collections import Counter

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from skfacesel.model_selection import PerClassSplit


@given(
    spare=st.lists(st.integers(0, 4), min_size=2, max_size=5),
    n_train=st.integers(1, 3),
    n_test=st.none() | st.integers(1, 3),
)
def test_counts(spare, n_train, n_test):
    sizes = np.add(spare, n_train + (n_test or 1))
    y = np.random.default_rng(0).permutation(np.repeat(np.arange(len(sizes)), sizes))
    splits = list(PerClassSplit(n_train, n_test, n_splits=3, random_state=0).split(y, y))
    assert len(splits) == 3
    for train, test in splits:
        assert len({*train, *test}) == len(train) + len(test)
        assert (np.bincount(y[train]) == n_train).all()
        assert (np.bincount(y[test]) == (n_test or sizes - n_train)).all()


def test_draws_are_even_and_repeatable():
    y = pd.Series(list("aaaabb"), index=[5, 4, 3, 2, 1, 0], dtype="category")
    splitter = PerClassSplit(1, n_splits=800, random_state=0)
    draws = [tuple(train) for train, _ in splitter.split(y, y)]
    assert draws == [tuple(train) for train, _ in splitter.split(y, y)]
    assert len(Counter(draws)) == 8
    assert min(Counter(draws).values()) > 70


@pytest.mark.parametrize(
    ("y", "message"),
    [(list("aaab"), "'b' has 1"), (None, "labels y"), (list("ab"), "inconsistent")],
)
def test_bad_labels(y, message):
    with pytest.raises(ValueError, match=message):
        next(PerClassSplit(1).split(range(4), y))


@pytest.mark.parametrize("options", [{"n_train": 0.8}, {"n_test": 0}, {"n_splits": 0}])
def test_wrong_parameters(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        PerClassSplit(**{"n_train": 1, **options})
