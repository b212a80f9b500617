"""The whole way from photographs to names, as one scikit-learn Pipeline."""

from typing import Any

from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler

from skfacesel.classification._least_squares import LeastSquaresClassifier
from skfacesel.image.htl3 import HTL3Transformer
from skfacesel.selection._consensus import ConsensusSelector


def make_face_pipeline(
    selection: Any = "union", *, n_jobs: int | None = None, verbose: bool = False
) -> Pipeline:
    """Build a Pipeline from face images to labels."""
    if isinstance(selection, str):
        selection = ConsensusSelector(
            selection, alpha=100, beta=0, effort=0, n_jobs=n_jobs, verbose=verbose
        )
    return Pipeline(
        [
            ("features", HTL3Transformer(margin=0.1, mirror=True, n_jobs=n_jobs, verbose=verbose)),
            ("select", "passthrough" if selection is None else selection),
            ("scale", StandardScaler()),
            ("classify", LeastSquaresClassifier(class_weight="balanced")),
        ]
    )
