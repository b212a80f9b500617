"""From face photographs, or any wide table, to a small, certified set of features."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from skfacesel.classification._codes import separability_matrix as separability_matrix
    from skfacesel.classification._ecoc import ECOCSeparabilityCoder as ECOCSeparabilityCoder
    from skfacesel.classification._least_squares import (
        LeastSquaresClassifier as LeastSquaresClassifier,
    )
    from skfacesel.discretization._estimators import EntropyFilter as EntropyFilter
    from skfacesel.discretization._estimators import MDLDiscretizer as MDLDiscretizer
    from skfacesel.exceptions import InfeasibleError as InfeasibleError
    from skfacesel.image.htl3._transformer import HTL3Transformer as HTL3Transformer
    from skfacesel.pipelines import make_face_pipeline as make_face_pipeline
    from skfacesel.selection._alpha_beta_k import AlphaBetaKSelector as AlphaBetaKSelector
    from skfacesel.selection._balancer import OneVsAllBalancer as OneVsAllBalancer
    from skfacesel.selection._consensus import ConsensusSelector as ConsensusSelector
    from skfacesel.selection._least_squares import LeastSquaresSelector as LeastSquaresSelector
    from skfacesel.selection._least_squares import least_squares_cost as least_squares_cost

__version__ = "0.1.0"

# Loaded on first use, so that users of one estimator do not wait for the imports of the others.
_HOMES = {
    "AlphaBetaKSelector": "selection._alpha_beta_k",
    "ConsensusSelector": "selection._consensus",
    "ECOCSeparabilityCoder": "classification._ecoc",
    "EntropyFilter": "discretization._estimators",
    "HTL3Transformer": "image.htl3._transformer",
    "InfeasibleError": "exceptions",
    "LeastSquaresClassifier": "classification._least_squares",
    "LeastSquaresSelector": "selection._least_squares",
    "MDLDiscretizer": "discretization._estimators",
    "OneVsAllBalancer": "selection._balancer",
    "least_squares_cost": "selection._least_squares",
    "make_face_pipeline": "pipelines",
    "separability_matrix": "classification._codes",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted([*globals(), *__all__])
