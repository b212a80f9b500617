"""Accuracy of each representation, with one training image a person and on face attributes."""

import re

import numpy as np
from scipy.io import loadmat
from sklearn.base import clone
from sklearn.decomposition import PCA
from sklearn.metrics import balanced_accuracy_score
from sklearn.model_selection import StratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import Normalizer, StandardScaler

from skfacesel import LeastSquaresClassifier
from skfacesel.datasets import load_faces
from skfacesel.image import (
    Downsampler,
    Flattener,
    HTL3Transformer,
    IlluminationNormalizer,
    LocalPatternHistogram,
    MeanFaceMask,
    RegionCropper,
    SlidingDCT,
    ZernikeMoments,
    find_outliers,
)
from skfacesel.model_selection import PerClassSplit
from tests.benchmarks.harness import print_table, require_shared

# The most frontal of a person's 19 UMIST images is the last, except for these (model-labelled).
UMIST_FRONTAL = {6: 8, 7: 11, 18: 6, 20: 10}

# Steps that learn nothing from the images, so their features are computed once for all splits.
EXTRACTORS = {
    "pixels": [Flattener()],
    "16": [Downsampler(8), Flattener()],
    "mouth": [RegionCropper("mouth"), Flattener()],
    "dct": [SlidingDCT(16, max_frequency=3, keep_dc=False)],
    "equalised": [IlluminationNormalizer("equalize"), Flattener()],
    "tt": [IlluminationNormalizer(), Flattener()],
    "lbp": [LocalPatternHistogram()],
    "ltp": [LocalPatternHistogram("ltp")],
    "coarse ltp": [LocalPatternHistogram("ltp", grid=3, radius=4)],
    "tt ltp": [IlluminationNormalizer(), LocalPatternHistogram("ltp")],
    "magnitudes": [ZernikeMoments()],
    "zernike": [ZernikeMoments(output="complex")],
    "htl3": [HTL3Transformer()],
    "wide htl3": [HTL3Transformer(margin=0.3, mirror=True)],
}
# Each row names the features that it joins, and the steps that are fitted on training images.
ROWS = {
    "Pixels": (["pixels"], []),
    "Pixels, `MeanFaceMask`": (["images"], [MeanFaceMask(), Flattener()]),
    "Pixels, `Downsampler(8)`": (["16"], []),
    "Pixels, equalised": (["equalised"], []),
    "Pixels, Tan-Triggs": (["tt"], []),
    "Pixels of the mouth": (["mouth"], []),
    "Eigenfaces": (["pixels"], [PCA(0.95)]),
    "Sliding DCT": (["dct"], []),
    "LBP": (["lbp"], []),
    "LTP": (["ltp"], []),
    "LTP, coarse": (["coarse ltp"], []),
    "LTP, Tan-Triggs": (["tt ltp"], []),
    "Zernike, magnitudes": (["magnitudes"], []),
    "Zernike, complex": (["zernike"], []),
    "Zernike + LBP": (["zernike", "lbp"], []),
    "Zernike + LTP": (["zernike", "ltp"], []),
    "HT-L3": (["htl3"], []),
    "HT-L3, margin and mirror": (["wide htl3"], []),
    "HT-L3, margin and mirror + coarse LTP": (["wide htl3", "coarse ltp"], []),
}


class Features(dict):
    """The representations of one set of images, each computed when first needed."""

    def __missing__(self, name):
        self[name] = make_pipeline(*EXTRACTORS[name]).fit_transform(self["images"])
        return self[name]


def predictions(row, features, y, splits):
    """Yield the test indices and their predicted labels, split by split."""
    names, steps = row
    for train, test in splits:
        seen, unseen = [], []
        for name in names:
            head = make_pipeline(*clone(steps), StandardScaler(with_std=False), Normalizer())
            seen.append(head.fit_transform(features[name][train]))
            unseen.append(head.transform(features[name][test]))
        classifier = LeastSquaresClassifier(class_weight="balanced").fit(np.hstack(seen), y[train])
        yield test, classifier.predict(np.hstack(unseen))


def accuracy(row, features, y, splits, groups=(slice(None),)):
    """Return the share of right answers among the test images, for each group of images."""
    right, asked = np.zeros(len(y)), np.zeros(len(y))
    for test, labels in predictions(row, features, y, splits):
        right[test] += labels == y[test]
        asked[test] += 1
    return [right[group].sum() / asked[group].sum() for group in groups]


def train_on(chosen):
    return [(np.flatnonzero(chosen), np.flatnonzero(~chosen))]


def orl(data):
    faces = load_faces(data / "orl")
    features, y = Features(images=faces.images), faces.target
    splits = list(PerClassSplit(1, n_splits=10, random_state=0).split(y, y))
    return lambda row: accuracy(row, features, y, splits, [slice(None), slice(200, None)])


def yale_b(data):
    faces = load_faces(data / "yale_b", pattern="*A[+-]*")
    features = Features(images=faces.images)
    frontal = np.array(["A+000E+00" in str(name) for name in faces.filenames])
    return lambda row: accuracy(row, features, faces.target, train_on(frontal))


def umist(data):
    contents = loadmat(data / "umist/UMIST.mat")
    features, y = Features(images=np.moveaxis(contents["x"], 2, 0)), contents["label"].ravel()
    frontal = np.arange(len(y)) % 19 == [UMIST_FRONTAL.get(person, 18) for person in y]
    return lambda row: accuracy(row, features, y, train_on(frontal))


def mit(data):
    faces = load_faces(data / "mit_faces/rawdata", raw_shape=(128, 128), label=r"\d+")
    notes = dict(re.findall(r"(\d+) (.*)", (data / "mit_faces/faceDR").read_text()))
    notes = np.array([notes[number] for number in faces.target])
    smiling, serious, moustache = (
        np.strings.find(notes, word) >= 0 for word in ("smiling", "serious", "moustache")
    )
    found, keep = find_outliers(faces.images), smiling | serious
    keep[found.blank] = keep[found.duplicates[:, 1]] = False
    features = Features(images=faces.images[keep])
    print(f"MIT: {keep.sum()} images, {smiling[keep].sum()} smiling, ", end="")
    print(f"{moustache[keep].sum()} with a moustache\n")

    def score(row, y):
        halves = predictions(row, features, y, StratifiedKFold(2).split(y, y))
        return np.mean([balanced_accuracy_score(y[test], labels) for test, labels in halves])

    return lambda row: [score(row, y[keep]) for y in (smiling, moustache)]


def main():
    data = require_shared() / "data"
    tasks = [task(data) for task in (orl, yale_b, umist, mit)]
    print_table(
        ["Representation", "ORL", "ORL, people 21-40", "Yale B", "UMIST", "Smile", "Moustache"],
        (
            [title, *(f"{100 * score:.1f}" for task in tasks for score in task(row))]
            for title, row in ROWS.items()
        ),
    )


if __name__ == "__main__":
    main()
