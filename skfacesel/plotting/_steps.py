"""Find the step that a display is about, in an estimator, a Pipeline or a finished search."""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import check_is_fitted


class Found(NamedTuple):
    """A fitted step, and the steps around it."""

    before: list[Any]
    step: Any
    after: list[Any]

    def input(self, X: Any) -> Any:
        """Return ``X`` as it reaches the step."""
        for earlier in self.before:
            X = earlier.transform(X)
        return X

    def feature_names(self, given: ArrayLike | None = None) -> NDArray[Any]:
        """Name the step's input columns: as given, as earlier steps do, or x0, x1 and so on."""
        n_features = self.step.n_features_in_
        names = getattr(self.step, "feature_names_in_", None) if given is None else given
        if names is None:
            for earlier in self.before:
                has_names = hasattr(earlier, "get_feature_names_out")
                names = earlier.get_feature_names_out(names) if has_names else None
        if names is None:
            names = [f"x{index}" for index in range(n_features)]
        if np.shape(names) != (n_features,):
            raise ValueError(f"feature_names must have {n_features} names; got {np.size(names)}.")
        return np.asarray(names, dtype=object)


def find_step(estimator: Any, sign: str | Callable[[Any], bool], wanted: str) -> Found:
    """Return the first step with an attribute, or that passes a test; ``wanted`` describes it."""
    steps = _flatten(estimator)
    for index, step in enumerate(steps):
        if hasattr(step, sign) if isinstance(sign, str) else sign(step):
            return Found(steps[:index], step, steps[index + 1 :])
    check_is_fitted(estimator)
    names = ", ".join(type(step).__name__ for step in steps)
    raise ValueError(f"This display needs {wanted}, alone or in a Pipeline; got {names}.")


def positions(wanted: Any, known: Iterable[Any], parameter: str) -> list[int]:
    """Return where the wanted item, or each of several, stands among the known ones."""
    places = {item: place for place, item in enumerate(known)}
    items = np.atleast_1d(np.asarray(wanted, dtype=object))
    if unknown := [item for item in items if item not in places]:
        raise ValueError(f"{parameter} has {unknown[0]!r}, which the estimator does not know.")
    return [places[item] for item in items]


def _flatten(estimator: Any) -> list[Any]:
    estimator = getattr(estimator, "best_estimator_", estimator)
    if not isinstance(estimator, Pipeline):
        return [] if estimator in (None, "passthrough") else [estimator]
    return [inner for _, step in estimator.steps for inner in _flatten(step)]
