"""What holds for every display."""

import io
import subprocess
import sys
from xml.etree import ElementTree

import numpy as np
import pytest
from sklearn.datasets import load_iris
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV
from sklearn.naive_bayes import GaussianNB

from skfacesel import ECOCSeparabilityCoder, LeastSquaresClassifier, MDLDiscretizer
from skfacesel.plotting import (
    CodeBookDisplay,
    CutPointDisplay,
    FeatureMapDisplay,
    GalleryDisplay,
    MatchCurveDisplay,
    PairCoverageDisplay,
    SearchScoreDisplay,
    WeightDisplay,
)

ODD = ["$5_a$", r"$\oops{$ \$", "_x"]
IMAGES = np.random.default_rng(0).random((3, 8, 8))


def odd_iris(n_classes=3):
    X, y = load_iris(return_X_y=True, as_frame=True)
    rows = slice(0, 50 * n_classes, 3)
    return X.iloc[rows, 1:].set_axis(ODD, axis=1), np.array(ODD)[y[rows]]


def odd_search():
    search = GridSearchCV(LeastSquaresClassifier(), {"class_weight": ["balanced", *ODD]}, cv=2)
    with pytest.warns((RuntimeWarning, UserWarning)):
        return search.fit(*odd_iris())


def odd_curves():
    ax = None
    for name in ODD:
        display = MatchCurveDisplay.from_predictions([0, 1], np.eye(2), name=name, ax=ax)
        ax = display.ax_
    return display


# Each display, how it words a label, and how often each label must appear.
WITH_ODD_LABELS = {
    "code": (
        lambda: CodeBookDisplay.from_estimator(ECOCSeparabilityCoder().fit(*odd_iris())),
        "{}",
        5,
    ),
    "cuts": (
        lambda: CutPointDisplay.from_estimator(MDLDiscretizer().fit(*odd_iris()), *odd_iris()),
        "{}",
        2,
    ),
    "map": (lambda: FeatureMapDisplay(faces=IMAGES, densities=IMAGES, titles=ODD).plot(), "{}", 1),
    "gallery": (lambda: GalleryDisplay.from_images(IMAGES, ODD), "{}", 1),
    "curve": (odd_curves, "{} (100.0% at rank 1)", 1),
    "search": (lambda: SearchScoreDisplay.from_estimator(odd_search()), "class_weight={}", 1),
    "weights": (
        lambda: WeightDisplay.from_estimator(LeastSquaresClassifier().fit(*odd_iris())),
        "{}",
        2,
    ),
}


def printed_texts(plt, figure):
    svg = io.StringIO()
    with plt.rc_context({"svg.fonttype": "none"}):
        figure.savefig(svg, format="svg")
    return [node.text for node in ElementTree.fromstring(svg.getvalue()).findall(".//{*}text")]


@pytest.mark.parametrize("name", WITH_ODD_LABELS)
def test_labels_print_as_typed(plt, name):
    draw, wording, times = WITH_ODD_LABELS[name]
    texts = printed_texts(plt, draw().figure_)
    assert [texts.count(wording.format(label)) for label in ODD] == [times] * 3


def test_labels_of_two_classes_print_as_typed(plt):
    display = WeightDisplay.from_estimator(LeastSquaresClassifier().fit(*odd_iris(2)))
    wanted = {*ODD, f"Negative for {ODD[0]}, positive for {ODD[1]}"}
    assert wanted <= set(printed_texts(plt, display.figure_))


def test_draws_on_the_given_axes_and_opens_no_figure(plt):
    figure, axes = plt.subplots(3)
    display = GalleryDisplay.from_images(IMAGES, ax=axes)
    assert (display.figure_, display.ax_, list(display.axes_)) == (figure, axes[0], list(axes))
    assert len(plt.get_fignums()) == 1
    with pytest.raises(ValueError, match=r"3 panel.*2 Axes"):
        display.plot(axes[:2])


def test_panels_share_the_place_of_a_single_axes(plt):
    figure, (upper, lower) = plt.subplots(2)
    place = lower.get_position()
    display = GalleryDisplay.from_images(IMAGES, ax=lower)
    assert figure.axes == [upper, *display.axes_]
    assert all(place.contains(*ax.get_position().get_points().mean(0)) for ax in display.axes_)
    with pytest.raises(ValueError, match="cannot be divided"):
        display.plot(figure.add_axes((0, 0, 1, 1)))


@pytest.mark.parametrize(
    ("display", "takes_data"),
    [
        (CodeBookDisplay, False),
        (CutPointDisplay, True),
        (FeatureMapDisplay, True),
        (GalleryDisplay, False),
        (PairCoverageDisplay, True),
        (SearchScoreDisplay, False),
        (WeightDisplay, False),
    ],
)
def test_wrong_estimators_are_named_and_leave_no_figure(plt, display, takes_data):
    data = odd_iris() if takes_data else ()
    with pytest.raises(NotFittedError):
        display.from_estimator(GaussianNB(), *data)
    with pytest.raises(ValueError, match=r"This display needs .* got GaussianNB"):
        display.from_estimator(GaussianNB().fit(*odd_iris()), *data)
    assert not plt.get_fignums()


def test_matplotlib_is_needed_only_to_draw():
    program = (
        "import sys; sys.modules['matplotlib'] = None\n"
        "from skfacesel.plotting import GalleryDisplay\n"
        "GalleryDisplay.from_images([[[0, 1]]])"
    )
    run = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert "ImportError: skfacesel.plotting needs matplotlib" in run.stderr.splitlines()[-1]
