"""PubFig05's default HT-L3 features, for the benchmarks of discretisation and selection."""

from skfacesel import HTL3Transformer
from skfacesel.datasets import load_faces
from tests.benchmarks.harness import require_shared


def pubfig05_features():
    faces = load_faces(require_shared() / "data" / "pubfig05")
    return HTL3Transformer(n_jobs=-1).fit_transform(faces.images), faces.target
