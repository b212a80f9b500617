"""The displays of selectors, classifiers and searches: what is drawn is what was fitted."""

from itertools import combinations

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import load_wine
from sklearn.metrics import top_k_accuracy_score
from sklearn.model_selection import GridSearchCV
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from skfacesel import (
    AlphaBetaKSelector,
    ECOCSeparabilityCoder,
    LeastSquaresClassifier,
    MDLDiscretizer,
)
from skfacesel.plotting import (
    CodeBookDisplay,
    CutPointDisplay,
    MatchCurveDisplay,
    PairCoverageDisplay,
    SearchScoreDisplay,
    WeightDisplay,
)

X, y = load_wine(return_X_y=True, as_frame=True)


def selecting(**options):
    select = AlphaBetaKSelector(effort=0, **options)
    steps = {"scale": StandardScaler(), "select": select, "classify": LeastSquaresClassifier()}
    return Pipeline(list(steps.items()))


def texts(labels):
    return [label.get_text() for label in labels]


def test_search_cells_hold_their_candidates_scores():
    grid = [
        {"select__alpha": [1, 3], "select__k": [None, 1, 12]},
        {"select__alpha": ["max"], "select__k": [12]},
    ]
    with pytest.warns((RuntimeWarning, UserWarning)):
        search = GridSearchCV(selecting(beta=0), grid, cv=2).fit(X, y)
    display = SearchScoreDisplay.from_estimator(search)

    assert texts(display.ax_.get_yticklabels()) == ["alpha=1", "alpha=3", "alpha=max"]
    assert texts(display.ax_.get_xticklabels()) == ["k=None", "k=1", "k=12"]
    cells = [(0, 0), (1, 0), (2, 0), (0, 1), (1, 1), (2, 1), (2, 2)]
    words = [
        f"{mean:.3f}".replace("nan", "failed") for mean in search.cv_results_["mean_test_score"]
    ]
    assert "failed" in words
    written = {text.get_position(): text.get_text() for text in display.ax_.texts}
    assert written == dict(zip(cells, words, strict=True))
    assert cells[search.best_index_] in [tuple(box.get_center()) for box in display.ax_.patches]
    assert WeightDisplay.from_estimator(search).n_features == search.best_estimator_["select"].k_


def test_search_with_several_scores_and_clashing_names():
    grid = {"select__alpha": [1], "classify__alpha": [1, 1000]}
    scoring = ["accuracy", "f1_macro"]
    search = GridSearchCV(selecting(), grid, cv=2, scoring=scoring, refit="f1_macro").fit(X, y)
    display = SearchScoreDisplay.from_estimator(search)
    assert display.rows == ["select__alpha=1"]
    assert_array_equal(display.scores[0], search.cv_results_["mean_test_f1_macro"])

    display = SearchScoreDisplay.from_estimator(search, across="select__alpha", score="accuracy")
    assert_array_equal(display.scores[:, 0], search.cv_results_["mean_test_accuracy"])
    with pytest.raises(ValueError, match="across must be 'classify__alpha' or"):
        SearchScoreDisplay.from_estimator(search, across="k")


@pytest.mark.parametrize(("n_features", "alpha"), [(20, 3), (400, 150)])
def test_pair_histograms_equal_a_plain_count(n_features, alpha):
    rng = np.random.default_rng(0)
    table, labels = rng.integers(2, size=(40, n_features)), np.arange(40) % 2
    table[21] = table[20]
    selector = AlphaBetaKSelector(alpha, 2, discretizer=None, effort=0).fit(table[:20], labels[:20])
    display = PairCoverageDisplay.from_estimator(selector, table, labels)

    for same, ax, level in zip(
        [0, 1], display.axes_, [selector.alpha_, selector.beta_], strict=True
    ):
        kinds = {"met": [], "capped": [], "short": []}
        for one, other in combinations(range(40), 2):
            if (labels[one] == labels[other]) == same:
                serves = (table[one] == table[other]) == same
                count = serves[selector.support_].sum()
                under = "capped" if count == serves.sum() else "short"
                kinds["met" if count >= level else under].append(count)
        drawn = {bars.get_label().split(":")[0]: bars for bars in ax.containers}
        assert set(drawn) == {kind for kind, counts in kinds.items() if counts}
        for kind, bars in drawn.items():
            edges = [*(bar.get_x() for bar in bars), bars[-1].get_x() + bars[-1].get_width()]
            assert level - 0.5 in edges
            assert_array_equal(bars.datavalues, np.histogram(kinds[kind], edges)[0])
    assert len(display.ax_.containers) == 3


def test_pairs_of_one_row_a_class():
    selector = AlphaBetaKSelector(1, discretizer=None).fit(np.eye(3), [0, 1, 2])
    between, within = PairCoverageDisplay.from_estimator(selector, np.eye(3), [0, 1, 2]).axes_
    assert (between.containers[0].datavalues.sum(), within.containers) == (3, [])


def test_cuts_stand_over_every_known_value():
    table = X.assign(empty=np.nan, constant=1.0)
    table.iloc[:10, 0] = np.nan
    discretizer = MDLDiscretizer().fit(table, y)
    names = ["alcohol", "empty", "constant"]
    display = CutPointDisplay.from_estimator(discretizer, table, y, features=names)
    for ax, column in zip(display.axes_, [0, 13, 14], strict=True):
        assert ax.get_xlabel() == table.columns[column]
        assert_array_equal(
            [line.get_xdata()[0] for line in ax.lines], discretizer.cut_points_[column]
        )
        stairs = [patch.get_data() for patch in ax.patches]
        n_rows = [(each.values - each.baseline).sum() for each in stairs]
        assert n_rows == table.iloc[:, column].groupby(y).count().tolist()
    with pytest.raises(ValueError, match="features has 15"):
        CutPointDisplay.from_estimator(discretizer, table, y, features=[15])


def test_cuts_of_a_selector_are_of_its_chosen_features():
    model = selecting(k=3).fit(X, y)
    display = CutPointDisplay.from_estimator(model, X, y)
    assert sorted(display.feature_names) == sorted(model[:-1].get_feature_names_out())
    assert_allclose(display.values, StandardScaler().fit_transform(X[display.feature_names]))


def test_code_book_shows_the_fitted_matrices():
    coder = ECOCSeparabilityCoder(GaussianNB()).fit(X.iloc[:, :2], y)
    code, separability, confusion = CodeBookDisplay.from_estimator(coder).axes_
    assert_array_equal(code.images[0].get_array(), coder.code_book_)
    assert code.lines[0].get_xdata()[0] == coder.extensions_[0]["column"] - 0.5
    assert_array_equal(separability.images[0].get_array(), coder.separability_matrix_)
    written = np.zeros((3, 3))
    for text in confusion.texts:
        written[text.get_position()[::-1]] = int(text.get_text())
    assert_array_equal(written, coder.confusion_matrix_)


def test_many_classes_keep_their_own_names():
    names, square = np.array([f"c{index}" for index in range(83)]), np.eye(83, dtype=int)
    display = CodeBookDisplay(
        code_book=square, separability=square, confusion=square, classes=names
    )
    ax = display.plot().ax_
    assert texts(ax.get_yticklabels()) == names[ax.get_yticks()].tolist()
    assert len(ax.get_yticks()) <= 40


def test_weights_keep_their_names_through_a_pipeline():
    model = selecting(k=5).fit(X, y == 0)
    weights = dict(zip(model[:-1].get_feature_names_out(), model[-1].coef_[0], strict=True))
    ax = WeightDisplay.from_estimator(model, max_features=3).ax_
    largest = sorted(weights, key=lambda name: -abs(weights[name]))[:3]
    assert texts(ax.get_yticklabels()) == largest
    assert_array_equal(ax.containers[0].datavalues, [weights[name] for name in largest])
    assert ax.get_title() == "Weights: the largest 3 of 5"


def test_weights_of_several_classes():
    model = LeastSquaresClassifier().fit(X, y)
    ax = WeightDisplay.from_estimator(model, feature_names=range(13)).ax_
    order = list(map(int, texts(ax.get_yticklabels())))
    assert_array_equal(ax.images[0].get_array(), model.coef_.T[order])
    with pytest.raises(ValueError, match="must have 13 names"):
        WeightDisplay.from_estimator(model, feature_names=["one"])


def test_weights_of_pairs_are_not_taken_for_those_of_classes():
    with pytest.raises(ValueError, match="a score for each class"):
        WeightDisplay.from_estimator(
            make_pipeline(StandardScaler(), SVC(kernel="linear")).fit(X, y)
        )


@pytest.mark.parametrize(
    ("model", "method"),
    [(LeastSquaresClassifier(), "decision_function"), (GaussianNB(), "predict_proba")],
)
def test_match_curve_equals_top_k_accuracy(plt, model, method):
    table = X.iloc[:, :2]
    scores = getattr(model.fit(table, y), method)(table)
    _, ax = plt.subplots()
    ax.plot([1, 3], [1 / 3, 1], label="chance")
    ax.axvline(2)
    display = MatchCurveDisplay.from_estimator(model, table, y, name="mine", ax=ax)
    rates = [top_k_accuracy_score(y, scores, k=k) for k in (1, 2)]
    assert_allclose(display.line_.get_xydata(), [(1, rates[0]), (2, rates[1]), (3, 1)])
    assert texts(ax.get_legend().get_texts()) == ["chance", f"mine ({rates[0]:.1%} at rank 1)"]
