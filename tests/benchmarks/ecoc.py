"""Accuracy, columns and CPU time of output codes: `python -m tests.benchmarks.ecoc PART`.

PART is `fixed` (SVC(C=10) on the seven small tables), `svm` (tuned) or `adaboost`.
"""

import argparse
import time
import warnings

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from sklearn import config_context
from sklearn.decomposition import PCA
from sklearn.ensemble import AdaBoostClassifier
from sklearn.impute import SimpleImputer
from sklearn.model_selection import GridSearchCV, StratifiedKFold, StratifiedShuffleSplit
from sklearn.multiclass import OneVsOneClassifier, OneVsRestClassifier, OutputCodeClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from threadpoolctl import threadpool_limits

from skfacesel import ECOCSeparabilityCoder
from skfacesel.datasets import load_faces
from tests.benchmarks.harness import print_table, require_shared

TABLES = ["dermatology", "ecoli", "glass", "segment", "vehicle", "vowel", "yeast"]
SEED = 0


def folds(name):
    """Yield training and test sets, with the preparation learnt from the training rows."""
    data = require_shared() / "data"
    splitter = StratifiedKFold(10, shuffle=True, random_state=SEED)
    if name == "orl":
        faces = load_faces(data / "orl")
        X, y = faces.images.reshape(len(faces.images), -1), faces.target
        prepare = PCA(40, whiten=True, random_state=SEED)
    else:
        table = pd.read_csv(data / "uci" / f"{name}.csv", na_values="?")
        X, y = table.drop(columns="target").to_numpy(float), table["target"].to_numpy()
        prepare = make_pipeline(SimpleImputer(strategy="median"), StandardScaler())
    if name == "letter":
        splitter = StratifiedShuffleSplit(1, train_size=4000, test_size=4000, random_state=SEED)
    y = np.unique(y, return_inverse=True)[1]
    for train, test in splitter.split(X, y):
        yield prepare.fit_transform(X[train]), y[train], prepare.transform(X[test]), y[test]


def tuned_svm(X, y):
    """Tune libsvm's own one-vs-one machine on the training rows; all methods get its settings."""
    grid = {"C": [2, 30], "gamma": np.array([0.3, 1, 3]) / X.shape[1]}
    inner = StratifiedKFold(3, shuffle=True, random_state=SEED)
    return SVC(**GridSearchCV(SVC(), grid, cv=inner, refit=False).fit(X, y).best_params_)


def peers(learner, n_classes):
    return {
        "CSE, N - 1 columns": ECOCSeparabilityCoder(learner, max_columns=n_classes - 1),
        "One-vs-all": OneVsRestClassifier(learner),
        "One-vs-one": OneVsOneClassifier(learner),
        "`OutputCodeClassifier`": OutputCodeClassifier(learner, code_size=1, random_state=SEED),
    }


def experiment(learner, n_classes):
    dense = ECOCSeparabilityCoder(
        learner,
        code="dense_random",
        max_columns=n_classes,
        decoding="euclidean",
        cv=None,
        random_state=SEED,
    )
    return peers(learner, n_classes) | {"Dense random": dense}


def ablation(learner, n_classes):
    return {
        "CSE, defaults": ECOCSeparabilityCoder(learner),
        **peers(learner, n_classes),
        "CSE, `n_neighbors=0`": ECOCSeparabilityCoder(learner, n_neighbors=0),
        '`code="ovr"`': ECOCSeparabilityCoder(learner, code="ovr"),
    }


PARTS = {
    "fixed": (lambda X, y: SVC(C=10), ablation, TABLES),
    "svm": (tuned_svm, experiment, [*TABLES, "orl", "letter"]),
    "adaboost": (
        lambda X, y: AdaBoostClassifier(n_estimators=20, random_state=SEED),
        experiment,
        [*TABLES, "orl", "letter"],
    ),
}


def measure_fold(make_learner, make_methods, X, y, X_test, y_test):
    """Return each method's accuracy, columns, and CPU seconds to fit and predict."""
    figures = []
    with threadpool_limits(1), config_context(assume_finite=True, skip_parameter_validation=True):
        for model in make_methods(make_learner(X, y), len(set(y))).values():
            start = time.process_time()
            accuracy = 100 * model.fit(X, y).score(X_test, y_test)
            figures.append((accuracy, len(model.estimators_), time.process_time() - start))
    return figures


def rows(make_learner, make_methods, names, n_jobs):
    def row(title, figures):
        return [title, *(f"{a:.2f} / {round(c, 1):g} / {s:.2f}" for a, c, s in figures)]

    so_far = []
    for name in names:
        tasks = [delayed(measure_fold)(make_learner, make_methods, *fold) for fold in folds(name)]
        so_far.append(np.mean(Parallel(n_jobs)(tasks), axis=0))
        yield row(name, so_far[-1])
        if name == TABLES[-1]:
            yield row("**mean of the seven**", np.mean(so_far, axis=0))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=PARTS)
    parser.add_argument("--jobs", type=int, default=1, help="folds to run at once")
    options = parser.parse_args()
    make_learner, make_methods, names = PARTS[options.part]
    warnings.filterwarnings("ignore", "The least populated class")
    print("Accuracy in % / columns / CPU seconds a fold\n")
    header = ["Data", *make_methods(SVC(), 3)]
    print_table(header, rows(make_learner, make_methods, names, options.jobs))


if __name__ == "__main__":
    main()
