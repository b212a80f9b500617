"""PubFig's default HT-L3 features, for the benchmarks of the table estimators."""

from functools import cache

from skfacesel import HTL3Transformer
from skfacesel.datasets import load_faces
from tests.benchmarks.harness import require_shared


@cache
def pubfig_features(folder):
    faces = load_faces(require_shared() / "data" / folder)
    return HTL3Transformer(n_jobs=-1).fit_transform(faces.images), faces.target
