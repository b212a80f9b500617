"""A search over alpha, beta and k with five folds, on 360 x 25,600 PubFig05 features."""

import warnings

import numpy as np
from sklearn.exceptions import FitFailedWarning
from sklearn.metrics import balanced_accuracy_score
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler

from skfacesel import AlphaBetaKSelector, LeastSquaresClassifier
from skfacesel.model_selection import PerClassSplit
from tests.benchmarks.harness import print_table, timed
from tests.benchmarks.pubfig import pubfig_features

GRID = {"select__alpha": [5, 20, 50], "select__beta": [0, 2, 5], "select__k": [None, 200, 400]}


def main():
    X, y = pubfig_features("pubfig05")
    train, test = next(PerClassSplit(72, random_state=0).split(X, y))
    pipeline = Pipeline(
        [
            ("select", AlphaBetaKSelector()),
            ("scale", StandardScaler()),
            ("classify", LeastSquaresClassifier()),
        ]
    )
    search = GridSearchCV(pipeline, GRID, cv=5, n_jobs=2)
    warnings.simplefilter("ignore", FitFailedWarning)  # counted below
    _, seconds = timed(lambda: search.fit(X[train], y[train]))

    results = search.cv_results_
    print_table(
        ["alpha", "beta", "k", "Seconds a fit", "Accuracy"],
        (
            (*parameters.values(), f"{fit:.2f}", f"{score:.1%}")
            for parameters, fit, score in zip(
                results["params"], results["mean_fit_time"], results["mean_test_score"], strict=True
            )
        ),
    )
    n_failed = sum(np.isnan(results[f"split{fold}_test_score"]).sum() for fold in range(5))
    accuracy = balanced_accuracy_score(y[test], search.predict(X[test]))
    print(f"\n{seconds:.0f} s on 2 processes; {n_failed} fits failed. Best: {search.best_params_}")
    print(f"Held-out balanced accuracy: {accuracy:.1%}")


if __name__ == "__main__":
    main()
