"""The definitions, on the whole matrix of pairs by features and over every subset."""

from itertools import combinations

import numpy as np


class Definition:
    def __init__(self, X, y):
        X, y = np.asarray(X, dtype=float), np.asarray(y)
        self.columns = [j for j, x in enumerate(X.T) if len(set(x[~np.isnan(x)])) > 1]
        X = X[:, self.columns]
        self.pairs = np.array(list(combinations(range(len(X)), 2)))
        first, second = self.pairs.T
        self.same = y[first] == y[second]
        self.A = (np.abs(X[first] - X[second]) > 0)[~self.same]
        self.B = (X[first] == X[second])[self.same]

    def judge(self, sets):
        """Return alpha, the pairs short of the next alpha, beta and coverage of each 0/1 row."""
        differing, agreeing = (sets @ M.T.astype(float) for M in (self.A, self.B))
        alpha, beta = level(differing, self.A.sum(axis=1)), level(agreeing, self.B.sum(axis=1))
        short = (differing < np.minimum(alpha[:, None] + 1, self.A.sum(axis=1))).sum(axis=1)
        return alpha, short, beta, differing.sum(axis=1) + agreeing.sum(axis=1)

    def rank(self, sets, alpha, beta, k, cost):
        """Return each set's priorities (smaller is better) and whether it meets the demands."""
        sets = np.atleast_2d(sets)
        alphas, short, betas, coverage = self.judge(sets)
        if alpha == "max":
            alpha = least_positive(self.A) if k is None else 0
        meets = alphas >= min(alpha, self.A.sum(axis=1).max(initial=0))
        if beta != "max":
            meets &= betas >= min(beta, self.B.sum(axis=1).max(initial=0))
        ties = [-np.minimum(betas, least_positive(self.B) * (beta == "max")), -coverage]
        price = sets.sum(axis=1) if cost is None else np.round(sets @ cost[self.columns], 9)
        if k is None:
            return np.transpose([price, *ties]), meets
        return np.transpose([-alphas, short, *ties] if cost is None else [-alphas, price]), meets

    def all_sets(self):
        width = len(self.columns)
        return (np.arange(2**width)[:, None] >> np.arange(width) & 1).astype(float)


def level(counts, capacity):
    top = capacity.max(initial=0)
    return np.where(counts < capacity, counts, top).min(axis=1, initial=top)


def least_positive(matrix):
    return min((total for total in matrix.sum(axis=1) if total), default=0)


def random_case(seed, max_columns=9):
    """A small table with repeats, gaps and constant columns, and parameters for any mode."""
    rng = np.random.default_rng(seed)
    n_rows, n_columns = rng.integers(3, 14), rng.integers(1, max_columns + 1)
    X = rng.integers(0, rng.integers(1, 5, n_columns) + (seed % 2), (n_rows, n_columns)) * 1.0
    X[rng.random(X.shape) < rng.choice([0, 0, 0.15])] = np.nan
    if seed % 3 == 0:
        X = X[rng.integers(0, n_rows, n_rows)]
    y = np.r_[0, 1, rng.integers(0, rng.integers(2, 4), n_rows - 2)]
    costs = [None, None, rng.integers(0, 5, n_columns) / 10, rng.random(n_columns)]
    return (
        X,
        y,
        {
            "alpha": ["max", "max", 1, 2, 3][rng.integers(5)],
            "beta": ["max", "max", 0, 1, 2][rng.integers(5)],
            "k": [None, int(rng.integers(1, n_columns + 2))][rng.integers(2)],
            "cost": costs[rng.integers(4)],
        },
    )
