"""Choose the columns that extend an output code, from its confusion and separability."""

from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from skfacesel.classification._codes import Code, separability_matrix, split_key

# A class faces the rivals that cause this share of its confusion; the rest are left out.
_RIVAL_SHARE = 0.6
# Smaller problems are too small for many base learners, such as nearest neighbours.
_MIN_ROWS = 20
# Classes that overlap stay confused whatever is added, and must not take the whole budget.
_DISCOUNT = 0.1


class Proposal(NamedTuple):
    """A new column, and the pair of classes that it is meant to separate."""

    pair: tuple[int, int]
    column: Code


class Extender:
    """Propose new columns until the budget is spent or no pair of classes needs one.

    ``stop_reason`` is None until then.
    """

    def __init__(
        self, start: Code, class_sizes: NDArray[np.intp], *, target: int, budget: int
    ) -> None:
        n_classes = len(start)
        self.stop_reason: str | None = None
        self._class_sizes = class_sizes
        self._target = target
        self._budget = budget
        self._taken = {split_key(column) for column in start.T}
        self._urgency = np.ones((n_classes, n_classes))
        self._open = ~np.eye(n_classes, dtype=bool)
        # Many classes get several columns a round, so that they can be fitted side by side.
        self._round_size = max(1, n_classes // 10)

    def propose(self, code: Code, confusion: NDArray[np.float64]) -> list[Proposal]:
        """Return the next round of columns for ``code``, or none when the extension is over."""
        mutual = confusion + confusion.T + 1e-9
        np.fill_diagonal(mutual, 0)
        separability = separability_matrix(code)
        np.fill_diagonal(separability, self._target)
        proposals: list[Proposal] = []
        while len(proposals) < self._round_size:
            short = separability < self._target
            if reason := self._reason_to_stop(short):
                self.stop_reason = None if proposals else reason
                break
            if proposal := self._serve_worst_pair(mutual, short & self._open):
                opposed = np.outer(proposal.column, proposal.column) < 0
                separability += opposed
                self._urgency[opposed] *= _DISCOUNT
                self._taken.add(split_key(proposal.column))
                proposals.append(proposal)
        return proposals

    def _reason_to_stop(self, short: NDArray[np.bool_]) -> str | None:
        if not short.any():
            return "min_separability"
        if not (short & self._open).any():
            return "no_new_column"
        return "max_columns" if len(self._taken) >= self._budget else None

    def _serve_worst_pair(
        self, mutual: NDArray[np.float64], eligible: NDArray[np.bool_]
    ) -> Proposal | None:
        need = mutual * self._urgency
        pair = divmod(int(np.where(eligible, need, -1).argmax()), len(need))
        rival, centre = sorted(pair, key=lambda index: need[index].sum())
        for column in _candidates(centre, rival, mutual[centre], self._class_sizes):
            if split_key(column) not in self._taken:
                return Proposal(pair, column)
        self._open[centre, rival] = self._open[rival, centre] = False
        return None


def _candidates(
    centre: int, rival: int, confusion: NDArray[np.float64], class_sizes: NDArray[np.intp]
) -> Iterator[Code]:
    """Yield every column with ``centre`` at +1 and ``rival`` at -1, the most promising first."""
    n_classes = len(confusion)
    others = [k for k in np.argsort(-confusion, kind="stable") if k not in (centre, rival)]
    rivals = [rival, *others]
    too_few = (np.cumsum(confusion[rivals]) < _RIVAL_SHARE * confusion.sum()) | (
        class_sizes[centre] + np.cumsum(class_sizes[rivals]) < _MIN_ROWS
    )
    best = min(too_few.sum() + 1, len(rivals))

    def column_of(signs: tuple[int, ...]) -> Code:
        column = np.zeros(n_classes, dtype=np.int64)
        column[[centre, *rivals[: len(signs)]]] = (1, *signs)
        return column

    for n_rivals in [*range(best, n_classes), *range(best - 1, 0, -1)]:
        yield column_of((-1,) * n_rivals)
    for signs in product((-1, 1, 0), repeat=len(others)):
        yield column_of((-1, *signs))
