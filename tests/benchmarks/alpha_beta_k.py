"""AlphaBetaKSelector on one PubFig05 problem, and at scale: add `sizes`, `modes` or `scale`."""

import sys

import numpy as np
from sklearn.datasets import load_iris

from skfacesel import AlphaBetaKSelector
from tests.benchmarks.harness import peak_megabytes, print_table, require_shared, timed


def load_instance():
    instance = np.load(require_shared() / "reference" / "abk_instance.npz")
    return instance["X"], instance["y"]


def recount(X, y, support):
    """Return the least number of chosen features on which rows of the two classes differ."""
    codes = X[:, support]
    return min((row != codes[y == 1]).sum(axis=1).min() for row in codes[y == 0])


def report(settings):
    X, y = load_instance()

    def row(params):
        selector = AlphaBetaKSelector(discretizer=None, **params)
        _, seconds = timed(lambda: selector.fit(X, y))
        assert recount(X, y, selector.support_) == selector.alpha_
        shown = ", ".join(f"{name}={value!r}" for name, value in params.items())
        found = selector.k_, selector.lower_bound_, selector.alpha_, selector.beta_
        return f"`{shown}`", *found, f"{seconds:.2f}"

    header = ["Parameters", "k_", "lower_bound_", "alpha_", "beta_", "Seconds"]
    print_table(header, map(row, settings))


def sizes():
    alphas = 1, 5, 20, 100, "max"
    report({"alpha": alpha, "beta": 0, "effort": effort} for effort in (0, 1) for alpha in alphas)


def modes():
    deadline = {"alpha": 20, "effort": 100, "time_limit": 0.5}
    patient = {"alpha": 100, "beta": 0, "effort": 4}
    report([{"alpha": "max"}, {"alpha": 20, "beta": 20}, {"k": 200}, deadline, patient])


def synthetic(n_rows, n_columns):
    rng = np.random.default_rng(0)
    y = np.arange(n_rows) % 5
    X = rng.standard_normal((n_rows, n_columns), dtype=np.float32)
    return X + rng.normal(0, 0.3, (5, n_columns)).astype(np.float32)[y], y


def letter():
    path = require_shared() / "data" / "uci" / "letter.csv"
    table = np.loadtxt(path, delimiter=",", skiprows=1, dtype=str)
    return table[:, :-1].astype(float), table[:, -1]


def scale():
    """Time and memory come from one fit, so the times include the tracing of memory."""
    AlphaBetaKSelector().fit(*load_iris(return_X_y=True))  # pays for first-call set-up
    tables = {
        "iris": lambda: load_iris(return_X_y=True),
        "letter": letter,
        "wide": lambda: synthetic(1000, 25_600),
        "tall": lambda: synthetic(10_000, 2000),
    }

    def row(name):
        X, y = tables[name]()
        selector = AlphaBetaKSelector()
        megabytes, seconds = timed(lambda: peak_megabytes(lambda: selector.fit(X, y)))
        cost = f"{seconds:.2f}", f"{megabytes:.0f}"
        return name, X.shape, selector.k_, selector.lower_bound_, selector.status_, *cost

    header = ["Table", "Shape", "k_", "lower_bound_", "status_", "Seconds", "MB"]
    print_table(header, map(row, sys.argv[2:] or tables))


if __name__ == "__main__":
    {"sizes": sizes, "modes": modes, "scale": scale}[sys.argv[1]]()
