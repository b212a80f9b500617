"""Least squares beside scikit-learn: `python -m tests.benchmarks.least_squares [PART ...]`."""

import sys
from functools import partial

import numpy as np
from sklearn.datasets import load_breast_cancer, load_digits, make_classification
from sklearn.feature_selection import RFE, SequentialFeatureSelector
from sklearn.linear_model import LinearRegression, RidgeClassifier, RidgeClassifierCV
from sklearn.metrics import balanced_accuracy_score
from sklearn.preprocessing import StandardScaler

from skfacesel import LeastSquaresClassifier, LeastSquaresSelector
from skfacesel.model_selection import PerClassSplit
from tests.benchmarks.harness import peak_megabytes, print_table, race, timed
from tests.benchmarks.pubfig import pubfig_features

SEVEN_PENALTIES = np.logspace(-1, 5, 7)


def standardised(X, y, train, test):
    scaler = StandardScaler().fit(X[train])
    return scaler.transform(X[train]), y[train], scaler.transform(X[test]), y[test]


def face_splits(name, n_train, n_splits):
    X, y = pubfig_features(name)
    for train, test in PerClassSplit(n_train, n_splits=n_splits, random_state=0).split(X, y):
        yield standardised(X, y, train, test)


def accuracy(model, X, y, X_test, y_test):
    return 100 * balanced_accuracy_score(y_test, model.fit(X, y).predict(X_test))


def compare(name, ours, peer, X, y, rounds):
    seconds = race({model: partial(model.fit, X, y) for model in (ours, peer)}, rounds)
    milliseconds = (f"{1000 * each:,.1f}" for each in seconds.values())
    return name, *milliseconds, f"{seconds[peer] / seconds[ours]:.1f}"


def large():
    X, y, X_test, y_test = next(face_splits("pubfig83", 70, 1))

    def row(name, model):
        _, seconds = timed(lambda: model.fit(X, y))
        score = 100 * model.score(X_test, y_test)
        return name, f"{seconds:.1f}", f"{score:.1f}", f"{model.alpha_:.3g}"

    models = {
        "linear": LeastSquaresClassifier(),
        "exponential": LeastSquaresClassifier(kernel="exponential"),
        "RidgeClassifierCV": RidgeClassifierCV(SEVEN_PENALTIES),
    }
    print_table([f"{X.shape}", "Fit, s", "Accuracy", "Penalty"], map(row, models, models.values()))
    print(f"Peak of the linear fit: {peak_megabytes(lambda: models['linear'].fit(X, y)):.0f} MB")


def small():
    tables = {
        "128 x 9": (*make_classification(128, 9, n_redundant=0, random_state=0), 101),
        "1,000 x 450": (*make_classification(1000, 450, random_state=0), 5),
        "100,000 x 100": (*make_classification(100_000, 100, n_redundant=0, random_state=0), 3),
        "the same, collinear": (*make_classification(100_000, 100, random_state=0), 3),
        "digits": (*load_digits(return_X_y=True), 11),
        "PubFig05": (*next(face_splits("pubfig05", 72, 1))[:2], 3),
    }
    models = LeastSquaresClassifier(), RidgeClassifierCV(SEVEN_PENALTIES)
    rows = (compare(name, *models, *task) for name, task in tables.items())
    print_table(["Table", "Ours, ms", "RidgeClassifierCV, ms", "Ratio"], rows)


def selection_speed():
    faces = next(face_splits("pubfig05", 72, 1))[:2]
    X, y = load_breast_cancer(return_X_y=True)
    cancer = StandardScaler().fit_transform(X), y
    tall = make_classification(100_000, 100, random_state=0)
    # One "fold" of all rows makes the peer minimise the training error too, in its least time.
    rows = np.arange(len(y))
    sequential = SequentialFeatureSelector(
        LinearRegression(), n_features_to_select=10, cv=[(rows, rows)]
    )
    forward = LeastSquaresSelector(10, method="forward")

    def rfe(k, step):
        return RFE(RidgeClassifier(), n_features_to_select=k, step=step)

    jobs = [
        ("PubFig05, RFE(step=0.01)", LeastSquaresSelector(256), rfe(256, 0.01), *faces, 1),
        ("PubFig05, RFE(step=0.1)", LeastSquaresSelector(256), rfe(256, 0.1), *faces, 3),
        ("100,000 x 100, RFE(step=0.1)", LeastSquaresSelector(10), rfe(10, 0.1), *tall, 3),
        ("cancer, RFE(step=1)", LeastSquaresSelector(10, step=0), rfe(10, 1), *cancer, 5),
        ("cancer, forward", forward, sequential, *cancer, 3),
    ]
    print_table(["Job", "Ours, ms", "Peer, ms", "Ratio"], (compare(*job) for job in jobs))
    print("Same forward set:", np.array_equal(forward.support_, sequential.support_))


def selection_accuracy():
    sizes = 100, 256, 1024  # RFE passes through each in steps of 256
    scores = {}
    for X, y, X_test, y_test in face_splits("pubfig05", 72, 5):
        masks = {
            method: [LeastSquaresSelector(k, method=method).fit(X, y).support_ for k in sizes]
            for method in ("eliminate", "forward", "weights")
        }
        # The selector's own penalty, for standardised columns: their squared norm is len(X).
        ridge = RidgeClassifier(len(X) * np.sqrt(X.shape[1] / len(X)) / 4)
        rfe = RFE(ridge, n_features_to_select=sizes[0], step=256).fit(X, y)
        masks["RFE"] = [np.argsort(rfe.ranking_)[:k] for k in sizes]
        for name, choices in masks.items():
            model = LeastSquaresClassifier()
            scores.setdefault(name, []).append(
                [accuracy(model, X[:, kept], y, X_test[:, kept], y_test) for kept in choices]
            )
    rows = ((name, *np.mean(each, axis=0).round(1)) for name, each in scores.items())
    print_table(["Features kept", *map(str, sizes)], rows)


def unequal_classes():
    X, y = pubfig_features("pubfig05")
    models = {
        "no weights": LeastSquaresClassifier(),
        "balanced": LeastSquaresClassifier(class_weight="balanced"),
        "RidgeClassifierCV, balanced": RidgeClassifierCV(SEVEN_PENALTIES, class_weight="balanced"),
    }

    def draw(counts, seed):
        rng = np.random.default_rng(seed)
        people = rng.permutation(np.unique(y))[: len(counts)]
        rows = [rng.permutation(np.flatnonzero(y == person)) for person in people]
        train = np.concatenate([own[:count] for own, count in zip(rows, counts, strict=True)])
        split = standardised(X, y, train, np.concatenate([own[-20:] for own in rows]))
        return [accuracy(model, *split) for model in models.values()]

    rows = (
        (counts, *np.mean([draw(counts, seed) for seed in range(100, 110)], axis=0).round(1))
        for counts in [(60, 5), (60, 30, 15, 8, 4), (50, 50, 5, 5, 2), (50, 1, 1, 1, 1)]
    )
    print_table(["Training images", *models], rows)


if __name__ == "__main__":
    every = large, small, selection_speed, selection_accuracy, unequal_classes
    parts = {part.__name__: part for part in every}
    for name in sys.argv[1:] or parts:
        parts[name]()
