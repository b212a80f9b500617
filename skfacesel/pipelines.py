"""The whole way from photographs to names, as one scikit-learn Pipeline."""

from typing import Any

from sklearn.pipeline import Pipeline
from sklearn.preprocessing import Normalizer

from skfacesel._validation import check_option
from skfacesel.classification._least_squares import LeastSquaresClassifier
from skfacesel.image.htl3 import HTL3Transformer
from skfacesel.selection._consensus import ConsensusSelector
from skfacesel.selection._least_squares import least_squares_cost
from skfacesel.selection._recipes import RECIPES


def make_face_pipeline(
    selection: Any = "union",
    *,
    image_shape: tuple[int, int] | None = None,
    memory: Any = None,
    random_state: int | None = 0,
    n_jobs: int | None = None,
    verbose: bool = False,
) -> Pipeline:
    """Build a Pipeline from cropped, roughly aligned faces to labels.

    Parameters
    ----------
    selection : {"union", "uab", "iab", "ueab"}, selector or None, default="union"
        A strategy of :class:`ConsensusSelector`, any selector, or None for all features.
    image_shape : (int, int) or None, default=None
        Height and width of the images if they come as flat rows.
    memory : str, joblib.Memory or None, default=None
        The Pipeline's cache, which spares a search from extracting the training features again.
    random_state : int or None, default=0
        Seed of the selection.
    n_jobs : int or None, default=None
        Number of workers for the features and the selection.
    verbose : bool, default=False
        Whether to show progress bars.

    Returns
    -------
    sklearn.pipeline.Pipeline
        Unfitted, with the steps ``features``, ``select``, ``scale`` and ``classify``. Change
        any setting with ``set_params``, as in ``select__alpha=50``.

    Examples
    --------
    >>> from skfacesel import make_face_pipeline
    >>> from skfacesel.datasets import make_faces
    >>> faces = make_faces(n_people=2, n_images=4)  # synthetic
    >>> pipeline = make_face_pipeline().fit(faces.images, faces.target)
    >>> pipeline.predict(faces.images[:1]) == faces.target[0]
    array([ True])
    """
    common: dict[str, Any] = {"n_jobs": n_jobs, "verbose": verbose}
    boost = 0.0 if selection is None else 0.4
    if selection is None:
        selection = "passthrough"
    elif not hasattr(selection, "fit"):
        check_option("selection, if not a selector,", selection, [*RECIPES, None])
        selection = ConsensusSelector(
            selection,
            # The classes' sets have features in common only if they are as large as can be.
            alpha="max" if selection == "iab" else 150,
            beta=0,
            cost=least_squares_cost,
            effort=0,
            min_negatives=350,
            random_state=random_state,
            **common,
        )
    features = HTL3Transformer(
        "faces",
        image_size=165,
        margin=0.06,
        mirror=True,
        whiten=True,
        image_shape=image_shape,
        **common,
    )
    # Whitened features share one scale. Standardising them on a few images would amplify noise.
    steps = [
        ("features", features),
        ("select", selection),
        ("scale", Normalizer()),
        ("classify", LeastSquaresClassifier(class_weight="balanced", rare_class_boost=boost)),
    ]
    return Pipeline(steps, memory=memory)
