"""Public set-cover instances, written as feature-set problems."""

import json

import numpy as np

from skfacesel import AlphaBetaKSelector
from tests.benchmarks.harness import print_table, require_shared, timed


def read_instance(path):
    """Return X, y and the costs: one blank row of class 0, and a row of class 1 per element."""
    numbers = np.array(path.read_text().split(), dtype=int)
    if path.name.startswith("stn"):
        n_sets, cost = numbers[0], None
        elements = list(numbers[2:].reshape(-1, 3))
    else:
        n_sets = numbers[1]
        cost, rest, elements = numbers[2 : 2 + n_sets], numbers[2 + n_sets :], []
        while len(rest):
            sets, rest = np.split(rest[1:], [rest[0]])
            elements.append(sets)
        cost = cost if cost.max() > 1 else None
    X = np.zeros((1 + len(elements), n_sets), dtype=np.uint8)
    for row, sets in zip(X[1:], elements, strict=True):
        row[sets - 1] = 1
    return X, np.arange(len(X)) > 0, cost


def solve(path, known):
    X, y, cost = read_instance(path)
    for effort in (1, 5, 25):
        selector = AlphaBetaKSelector(1, 0, discretizer=None, cost=cost, effort=effort)
        _, seconds = timed(lambda: selector.fit(X, y))  # noqa: B023
        assert X[1:, selector.support_].any(axis=1).all()
        assert selector.lower_bound_ <= known["value"]
        if selector.cost_ <= known["value"]:
            break
    found = f"{selector.cost_:g}", f"{selector.lower_bound_:g}"
    return path.stem, f"{known['value']} ({known['status']})", *found, effort, f"{seconds:.1f}"


if __name__ == "__main__":
    folder = require_shared() / "data" / "setcover"
    optima = json.loads((folder / "optima.json").read_text())
    print_table(
        ["Instance", "Published", "Found", "Proved bound", "Effort", "Seconds"],
        (solve(folder / f"{name}.txt", known) for name, known in optima.items()),
    )
