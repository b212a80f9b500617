"""ConsensusSelector's `recipes` on PubFig05, or its `scaling` or `memory` on PubFig83."""

import pickle
import sys
import warnings
from functools import partial

import numpy as np
from sklearn.feature_selection import SelectKBest
from sklearn.metrics import balanced_accuracy_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from skfacesel import ConsensusSelector, LeastSquaresClassifier
from skfacesel.model_selection import PerClassSplit
from tests.benchmarks.harness import peak_megabytes, print_table, timed
from tests.benchmarks.pubfig import pubfig_features

EFFORT = 0.1


def accuracy(X, y, train, test, support):
    if not support.any():
        return np.nan
    model = make_pipeline(StandardScaler(), LeastSquaresClassifier())
    model.fit(X[np.ix_(train, support)], y[train])
    return 100 * balanced_accuracy_score(y[test], model.predict(X[np.ix_(test, support)]))


def summary(accuracies):
    if n_empty := np.isnan(accuracies).sum():
        return f"no feature in {n_empty} of {len(accuracies)} splits"
    return f"{np.mean(accuracies):.1f} ± {np.std(accuracies, ddof=1):.1f}"


def recipe_row(X, y, splits, strategy, alpha):
    sizes, ours, best_k = [], [], []
    for train, test in splits:
        selector = ConsensusSelector(strategy, alpha=alpha, effort=EFFORT).fit(X[train], y[train])
        peer = SelectKBest(k=selector.get_support().sum()).fit(X[train], y[train])
        sizes.append(list(selector.stage_sizes_.values())[1:])
        ours.append(accuracy(X, y, train, test, selector.get_support()))
        best_k.append(accuracy(X, y, train, test, peer.get_support()))
    stages = ", ".join(f"{size:.0f}" for size in np.mean(sizes, axis=0))
    return strategy, alpha, stages, summary(ours), summary(best_k)


def recipes():
    X, y = pubfig_features("pubfig05")
    splits = list(PerClassSplit(72, n_splits=5, random_state=0).split(X, y))
    warnings.filterwarnings("ignore", ".*selected no feature")  # shown in the table
    print_table(
        ["Strategy", "alpha", "Features after each stage", "Balanced accuracy", "SelectKBest"],
        (
            recipe_row(X, y, splits, strategy, alpha)
            for alpha in ("max", 20)
            for strategy in ("union", "uab", "iab", "ueab")
        ),
    )
    everything = np.ones(X.shape[1], dtype=bool)
    print("\nAll features:", summary([accuracy(X, y, *split, everything) for split in splits]))


def fit_83_people():
    X, y = pubfig_features("pubfig83")
    train, _ = next(PerClassSplit(70, random_state=0).split(X, y))
    X, y = X[train], y[train]
    return lambda n_jobs: ConsensusSelector(alpha=20, beta=0, effort=EFFORT, n_jobs=n_jobs).fit(
        X, y
    )


def scaling():
    fit = fit_83_people()
    for n_jobs in (1, 2):
        fitted, seconds = timed(partial(fit, n_jobs))
        print(f"n_jobs={n_jobs}: {seconds:.1f} s, {fitted.stage_sizes_}", flush=True)
    print(f"Pickle: {len(pickle.dumps(fitted)) / 1e6:.1f} MB")


def memory():
    print(f"Peak beyond the input: {peak_megabytes(partial(fit_83_people(), 1)):.0f} MB")


if __name__ == "__main__":
    parts = {"recipes": recipes, "scaling": scaling, "memory": memory}
    parts[sys.argv[1] if sys.argv[1:] else "recipes"]()
