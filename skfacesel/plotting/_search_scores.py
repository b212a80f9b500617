"""The scores of a parameter search, as a table in colours."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.utils.validation import check_is_fitted

from skfacesel._validation import check_option
from skfacesel.plotting._display import (
    AS_TYPED,
    Display,
    draw_matrix,
    pyplot,
    room_for,
    write_cells,
)

_MAX_WRITTEN_ROWS, _MAX_WRITTEN_COLUMNS = 40, 15


class SearchScoreDisplay(Display):
    """Show the mean test score of each candidate of a search, such as over alpha, beta and k.

    Values like ``"max"`` and None stand beside numbers. The best cell has a frame, and a candidate
    that could not be fitted, as when ``k`` is too small for ``alpha``, reads "failed".

    Parameters
    ----------
    scores : masked array of shape (n_rows, n_columns)
        NaN where a candidate failed, and masked where none was tried.
    rows, columns : sequence of str
        The settings in each row and column.
    score_name : str, default="score"
        What was measured.

    Attributes
    ----------
    figure_, ax_
        The figure and its panel.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from sklearn.model_selection import GridSearchCV
    >>> from sklearn.pipeline import make_pipeline
    >>> from skfacesel import AlphaBetaKSelector, LeastSquaresClassifier
    >>> from skfacesel.plotting import SearchScoreDisplay
    >>> model = make_pipeline(AlphaBetaKSelector(effort=0), LeastSquaresClassifier())
    >>> search = GridSearchCV(model, {"alphabetakselector__k": [1, 3]}, cv=2)
    >>> SearchScoreDisplay.from_estimator(search.fit(*load_iris(return_X_y=True))).columns
    ['k=1', 'k=3']
    """

    def __init__(
        self,
        *,
        scores: NDArray[Any],
        rows: Sequence[str],
        columns: Sequence[str],
        score_name: str = "score",
    ) -> None:
        self.scores = scores
        self.rows = rows
        self.columns = columns
        self.score_name = score_name

    @classmethod
    def from_estimator(
        cls, estimator: Any, *, across: str | None = None, score: str | None = None, ax: Any = None
    ) -> Self:
        """Draw a finished search.

        Parameters
        ----------
        estimator : fitted GridSearchCV or RandomizedSearchCV
            The search.
        across : str, default=None
            The full name of the parameter whose values make the columns; all others make the
            rows. By default ``k``, or else the one with most values.
        score : str, default=None
            Which of several scores to show; by default that of ``refit``, or else the first.
        ax : matplotlib Axes, default=None
            Where to draw.

        Returns
        -------
        SearchScoreDisplay
        """
        check_is_fitted(estimator)
        if not hasattr(estimator, "cv_results_") or "n_resources" in estimator.cv_results_:
            raise ValueError(
                "This display needs a search that scores all candidates alike, such as "
                f"GridSearchCV; got {type(estimator).__name__}."
            )
        means, score_name = _mean_scores(estimator, score)
        rows, columns = _label_candidates(estimator.cv_results_["params"], across)
        row_of, column_of = (
            {label: place for place, label in enumerate(dict.fromkeys(labels))}
            for labels in (rows, columns)
        )
        scores = np.ma.masked_array(np.zeros((len(row_of), len(column_of))), mask=True)
        scores[[row_of[row] for row in rows], [column_of[column] for column in columns]] = means
        return cls(
            scores=scores, rows=list(row_of), columns=list(column_of), score_name=score_name
        ).plot(ax)

    def _layout(self) -> tuple[int, int, tuple[float, float]]:
        width = 2 + room_for(self.rows) + 0.8 * min(len(self.columns), _MAX_WRITTEN_COLUMNS)
        height = 1 + room_for(self.columns) + 0.3 * min(len(self.rows), _MAX_WRITTEN_ROWS)
        return 1, 1, (width, height)

    def _draw(self) -> None:
        valid = np.ma.masked_invalid(self.scores)
        image = draw_matrix(self.ax_, valid, self.rows, self.columns, cmap="viridis")
        self.ax_.set_title(f"Mean test {self.score_name}", **AS_TYPED)
        if len(self.rows) <= _MAX_WRITTEN_ROWS and len(self.columns) <= _MAX_WRITTEN_COLUMNS:
            values = np.ma.getdata(self.scores)
            texts = np.where(np.isnan(values), "failed", np.char.mod("%.3f", values))
            write_cells(image, np.where(np.ma.getmaskarray(self.scores), "", texts))
        else:
            self.figure_.colorbar(image, ax=self.ax_)
        for row, column in np.argwhere((valid == valid.max()).filled(False)):
            corner = column - 0.5, row - 0.5
            self.ax_.add_patch(
                pyplot().Rectangle(corner, 1, 1, fill=False, lw=2, clip_on=False, zorder=3)
            )


def _mean_scores(search: Any, score: str | None) -> tuple[NDArray[np.float64], str]:
    prefix = "mean_test_"
    names = [key.removeprefix(prefix) for key in search.cv_results_ if key.startswith(prefix)]
    check_option("score", score, [*names, None])
    name = score or (search.refit if search.refit in names else names[0])
    return search.cv_results_[prefix + name], (
        search.scoring if isinstance(search.scoring, str) else name
    )


def _label_candidates(
    candidates: list[dict[str, Any]], across: str | None
) -> tuple[list[str], list[str]]:
    """Describe each candidate in two parts: for its row, and for its column."""
    names = list(dict.fromkeys(name for candidate in candidates for name in candidate))
    check_option("across", across, [*names, None])
    short = {name: name.rpartition("__")[2] for name in names}
    if len(set(short.values())) < len(names):
        short = {name: name for name in names}

    def describe(shown: list[str]) -> list[str]:
        return [
            ", ".join(f"{short[name]}={candidate[name]}" for name in shown if name in candidate)
            for candidate in candidates
        ]

    def claim_to_columns(name: str) -> tuple[bool, int]:
        n_values = len(set(describe([name])))
        return name.rpartition("__")[2] == "k" and n_values > 1, n_values

    across = across or max(names, key=claim_to_columns, default="")
    return describe([name for name in names if name != across]), describe([across])
