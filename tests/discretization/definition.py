"""Fayyad and Irani's method as the paper states it, one candidate cut at a time."""

from collections import Counter
from itertools import pairwise
from math import fsum, log2


def _describe(rows):
    counts = Counter()
    for _, label, weight in rows:
        counts[label] += weight
    n = fsum(counts.values())
    return n, len(counts), -fsum(count / n * log2(count / n) for count in counts.values())


def _cuts(rows):
    best = None
    for lower, upper in pairwise(sorted({value for value, _, _ in rows})):
        sides = [row for row in rows if row[0] <= lower], [row for row in rows if row[0] > lower]
        bits = sum(n * h for n, _, h in map(_describe, sides))
        if best is None or bits < best[0] - 1e-9:
            best = bits, (lower + upper) / 2, sides
    if best is None:
        return []
    bits, cut, (left, right) = best
    (n, k, h), (_, k1, h1), (_, k2, h2) = map(_describe, (rows, left, right))
    price = log2(max(n - 1, 1)) + log2(3**k - 2) - (k * h - k1 * h1 - k2 * h2)
    return [*_cuts(left), cut, *_cuts(right)] if n * h - bits > price + 1e-9 else []


def plain_cuts(X, y, weights=None):
    weights = [1] * len(y) if weights is None else weights
    return [
        _cuts([row for row in zip(column, y, weights, strict=True) if row[0] == row[0] and row[2]])
        for column in X.T.tolist()
    ]
