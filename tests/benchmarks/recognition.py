"""The face pipeline beside the published recipe.

Usage: python -m tests.benchmarks.recognition accuracy|unequal|speed|fit [SET ...]
"""

import sys
from collections import defaultdict

import numpy as np
from PIL import Image
from sklearn.datasets import fetch_olivetti_faces
from sklearn.metrics import balanced_accuracy_score, recall_score
from sklearn.multiclass import OneVsRestClassifier
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from skfacesel import HTL3Transformer, make_face_pipeline
from skfacesel.datasets import load_faces
from skfacesel.image.htl3._whitening import apply_whitening, learn_whitening
from skfacesel.model_selection import PerClassSplit
from tests.benchmarks.harness import print_table, require_shared, timed

# Training images a person, and splits. All other images are for testing.
PROTOCOLS = {"pubfig83": (70, 3), "pubfig05": (72, 10), "orl": (5, 3), "olivetti": (5, 3)}
N_CORES = 2


def load(name):
    if name == "olivetti":
        faces = fetch_olivetti_faces()
    else:
        faces = load_faces(require_shared() / "data" / name)
    n_train, n_splits = PROTOCOLS[name]
    splitter = PerClassSplit(n_train, n_splits=n_splits, random_state=0)
    return faces.images, faces.target, list(splitter.split(faces.images, faces.target))


def published_classifier(features, y, train, test):
    """One-vs-all SVMs with C = 1e5 on the standardised features' kernel, divided by its trace."""
    scaler = StandardScaler().fit(features[train])
    known, unknown = scaler.transform(features[train]), scaler.transform(features[test])
    kernel = (known @ known.T).astype(float)
    trace = kernel.trace()
    svm = OneVsRestClassifier(SVC(kernel="precomputed", C=1e5)).fit(kernel / trace, y[train])
    return svm.predict(unknown @ known.T / trace)


def published_features(images):
    return HTL3Transformer(n_jobs=N_CORES).fit_transform(images)


def unwhitened_features(images):
    """The part of the pipeline that learns nothing, and so is computed once for all splits."""
    htl3 = make_face_pipeline(n_jobs=N_CORES)["features"].set_params(whiten=False)
    return htl3.fit_transform(images).reshape(len(images), -1, htl3.output_shape_[2])


def whitened(cells, train):
    features = cells.copy()
    apply_whitening(features, *learn_whitening(cells[train]))
    return features.reshape(len(features), -1)


def unscreened_people(y):
    """The people of PubFig83 none of whose images helped to choose the pipeline's settings."""
    five = [folder.name for folder in (require_shared() / "data" / "pubfig05").iterdir()]
    others = np.setdiff1d(y, five)
    return np.setdiff1d(others, others[::2][:36])


def accuracy(name):
    images, y, splits = load(name)
    published, cells = published_features(images), unwhitened_features(images)
    predictions, sizes = defaultdict(list), []
    for train, test in splits:
        predictions["published"].append(published_classifier(published, y, train, test))
        features = whitened(cells, train)
        for selection in (None, "union"):
            rest = make_face_pipeline(selection)[1:].fit(features[train], y[train])
            predictions[selection].append(rest.predict(features[test]))
        sizes.append(rest["classify"].n_features_in_)

    def scores(people):
        for predicted in predictions.values():
            by_split = [
                100 * recall_score(y[test], labels, labels=people, average="macro")
                for (_, test), labels in zip(splits, predicted, strict=True)
            ]
            yield f"{np.mean(by_split):.1f} ± {np.std(by_split, ddof=1):.1f}"

    yield name, *scores(np.unique(y)), f"{min(sizes):,} to {max(sizes):,}"
    if name == "pubfig83":
        people = unscreened_people(y)
        yield f"its {len(people)} unscreened people", *scores(people), ""


def unequal(name):
    """Five draws of people and images, with ten test images a person."""
    images, y, _ = load(name)
    cells, rng = unwhitened_features(images), np.random.default_rng(0)
    for counts in [(72, 72), (60, 5), (60, 30, 15, 8, 4), (50, 1, 1, 1, 1), (2,) * 5, (1,) * 5]:
        scores = []
        for _ in range(5):
            people = rng.choice(np.unique(y), len(counts), replace=False)
            rows = [rng.permutation(np.flatnonzero(y == person)) for person in people]
            train = np.concatenate([own[:n] for own, n in zip(rows, counts, strict=True)])
            test = np.concatenate([own[-10:] for own in rows])
            X = whitened(cells[np.r_[train, test]], np.arange(len(train)))
            for selection in (None, "union"):
                rest = make_face_pipeline(selection)[1:].fit(X[: len(train)], y[train])
                scores.append(100 * rest.score(X[len(train) :], y[test]))
        means = np.reshape(scores, (-1, 2)).mean(axis=0)
        yield name, ", ".join(map(str, counts)), *(f"{mean:.0f}" for mean in means)


def speed(name):
    sys.path.append(str(require_shared() / "peers"))
    from htl3_peers import torch_peer

    images, y, [(train, test), *_] = load(name)
    extract = torch_peer(N_CORES)

    def prepare(image):
        pixels = np.asarray(Image.fromarray(image).resize((200, 200), Image.Resampling.BILINEAR))
        return (pixels - pixels.min()) / np.ptp(pixels)

    def published():
        features = extract(np.stack([prepare(image) for image in images]))
        return published_classifier(features, y, train, test)

    def ours():
        pipeline = make_face_pipeline(None, n_jobs=N_CORES)
        return pipeline.fit(images[train], y[train]).predict(images[test])

    yield name, *(f"{timed(run)[1]:.1f}" for run in (published, ours))


def fit(name):
    images, y, [(train, test), *_] = load(name)
    pipeline = make_face_pipeline(n_jobs=N_CORES)
    _, seconds = timed(lambda: pipeline.fit(images[train], y[train]))
    score = balanced_accuracy_score(y[test], pipeline.predict(images[test]))
    yield name, f"{seconds:.1f}", f"{100 * score:.1f}"


PARTS = {
    "accuracy": (accuracy, ["Published recipe", "All features", "Selected", "Features selected"]),
    "unequal": (unequal, ["Training images a person", "All features", "Selected"]),
    "speed": (speed, ["Published recipe on PyTorch, s", "All features, s"]),
    "fit": (fit, ["Fit with selection, s", "Accuracy"]),
}

if __name__ == "__main__":
    measure, header = PARTS[sys.argv[1]]
    rows = (row for name in sys.argv[2:] or PROTOCOLS for row in measure(name))
    print_table(["Set", *header], rows)
