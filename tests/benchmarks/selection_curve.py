"""Accuracy, time and stability of selectors at equal numbers of features.

Usage: python -m tests.benchmarks.selection_curve [FIGURE.png]
"""

import itertools
import sys
import time
from collections import defaultdict

import matplotlib.pyplot as plt
import numpy as np
from scipy.io import loadmat
from sklearn.feature_selection import RFE, SelectKBest, f_classif
from sklearn.linear_model import RidgeClassifier
from sklearn.metrics import balanced_accuracy_score
from sklearn.model_selection import RepeatedStratifiedKFold
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_limits

from skfacesel import LeastSquaresClassifier, make_face_pipeline
from skfacesel.model_selection import PerClassSplit
from tests.benchmarks.harness import print_table, require_shared
from tests.benchmarks.pubfig import pubfig_features

OURS = "(alpha, beta)-k"


def alpha_beta_k(X, y, alpha):
    selector = make_face_pipeline()["select"].set_params(alpha=alpha)
    return selector.fit(X, y).get_support(indices=True)


def k_best(X, y, k):
    return SelectKBest(k=k).fit(X, y).get_support(indices=True)


def recursive_elimination(X, y, k):
    """RFE's step is fixed, so one RFE for each halving gives it fine steps at a bearable cost."""
    kept = np.arange(X.shape[1])
    while len(kept) > k:
        ridge = RidgeClassifier(alpha=len(kept))
        rfe = RFE(ridge, n_features_to_select=max(k, len(kept) // 2), step=0.125)
        kept = kept[rfe.fit(X[:, kept], y).support_]
    return kept


def mrmr(X, y, k):
    """The F statistic over the mean absolute correlation with the features already chosen."""
    relevance, redundancy, chosen = f_classif(X, y)[0], np.full(X.shape[1], 1e-9), []
    for _ in range(k):
        chosen.append(np.argmax(relevance / redundancy))
        relevance[chosen[-1]] = -1
        redundancy += np.abs(X[:, chosen[-1]] @ X)
    return chosen


def at_random(X, y, k, rng=np.random.default_rng(0)):  # noqa: B008
    return rng.choice(X.shape[1], k, replace=False)


METHODS = {
    OURS: alpha_beta_k,
    "SelectKBest": k_best,
    "RFE": recursive_elimination,
    "mRMR": mrmr,
    "Random": at_random,
}


def compare(X, y, splitter, alphas):
    """Return mean features, accuracy, CPU seconds and Jaccard index, by alpha and method."""
    trials, sets = defaultdict(list), defaultdict(list)
    for train, test in splitter.split(X, y):
        Z = StandardScaler().fit(X[train]).transform(X)
        for alpha in alphas:
            size = alpha
            for method, select in METHODS.items():
                start = time.process_time()
                kept = select(Z[train], y[train], size)
                seconds, size = time.process_time() - start, len(kept)
                model = LeastSquaresClassifier().fit(Z[train][:, kept], y[train])
                score = balanced_accuracy_score(y[test], model.predict(Z[test][:, kept]))
                trials[alpha, method].append((size, 100 * score, seconds))
                sets[alpha, method].append(set(kept))
    return {key: (*np.mean(trials[key], axis=0), jaccard(sets[key])) for key in trials}


def jaccard(sets):
    return np.mean([len(a & b) / len(a | b) for a, b in itertools.combinations(sets, 2)])


def problems():
    X, y = pubfig_features("pubfig05")
    yield "PubFig05", X, y, PerClassSplit(72, n_splits=10, random_state=0), (4, 16, 64)
    table = loadmat(require_shared() / "data" / "microarray" / "ALLAML.mat")
    folds = RepeatedStratifiedKFold(n_splits=5, n_repeats=4, random_state=0)
    yield "ALLAML", table["X"], table["Y"].ravel(), folds, (2, 10, 40)


def rows(axes):
    for ax, (name, X, y, splitter, alphas) in zip(axes, problems(), strict=True):
        with threadpool_limits(1):
            results = compare(X, y, splitter, alphas)
        for alpha in alphas:
            cells = ("{1:.1f} / {2:.2f} / {3:.2f}".format(*results[alpha, m]) for m in METHODS)
            yield name, alpha, f"{results[alpha, OURS][0]:,.0f}", *cells
        for method in METHODS:
            sizes, scores, _, _ = zip(*(results[alpha, method] for alpha in alphas), strict=True)
            ax.semilogx(sizes, scores, marker="o", label=method)
        ax.set_xticks(sizes, [f"{size:,.0f}" for size in sizes])
        ax.minorticks_off()
        ax.set(title=name, xlabel="Features", ylabel="Balanced accuracy (%)")


def main():
    figure, axes = plt.subplots(1, 2, figsize=(9, 3.6), layout="constrained")
    print("Balanced accuracy in % / CPU seconds / Jaccard index between splits\n")
    print_table(["Data", "alpha", "Features", *METHODS], rows(axes))
    axes[0].legend()
    for path in sys.argv[1:]:
        figure.savefig(path, dpi=100)


if __name__ == "__main__":
    main()
