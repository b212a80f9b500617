"""From a folder of face photographs to selected features and predictions."""

import argparse
import time
from contextlib import contextmanager

import numpy as np
from sklearn.base import clone
from sklearn.metrics import balanced_accuracy_score

from skfacesel import make_face_pipeline
from skfacesel.datasets import load_faces, make_faces
from skfacesel.model_selection import PerClassSplit

seconds = {}


@contextmanager
def stage(name):
    start = time.perf_counter()
    yield
    seconds[name] = time.perf_counter() - start


def get_faces(folder):
    if folder is None:
        print("Drawing synthetic faces: they show the steps, and say nothing of real accuracy.")
        return make_faces(n_people=10, n_images=12, random_state=0)
    faces = load_faces(folder, max_side=400)
    for file, reason in faces.skipped.items():
        print(f"Set aside {file}: {reason}")
    return faces


def split(faces):
    """Train on equally many images of everyone, and hold out all the others."""
    people, counts = np.unique(faces.target, return_counts=True)
    if len(people) < 2 or counts.min() < 2:
        raise ValueError(
            "The quickstart needs one folder for each of two or more people, with two or more "
            f"images each; found {len(people)}, and {counts.min()} of {people[counts.argmin()]}."
        )
    fewest = int(counts.min())
    n_train = min(max(fewest // 2, fewest - 10), 72)
    train, test = next(PerClassSplit(n_train, random_state=0).split(faces.images, faces.target))
    print(f"{len(people)} people, {len(train)} training images, {len(test)} held out")
    return train, test


def run(folder):
    with stage("load"):
        faces = get_faces(folder)
    train, test = split(faces)
    y_train, y_test = faces.target[train], faces.target[test]

    # pipeline.fit(images, y) does all of this. The steps run one by one here, to be timed.
    pipeline = make_face_pipeline(n_jobs=-1, verbose=True)
    extract, select, classify = pipeline["features"], pipeline["select"], pipeline[2:]
    with stage("HT-L3 features"):
        X_train = extract.fit_transform(faces.images[train])
        X_test = extract.transform(faces.images[test])
    with stage("filter and select"):
        select.fit(X_train, y_train)
    accuracy = {}
    for name, columns in [("selected features", select.support_), ("all features", slice(None))]:
        with stage(f"classify, {name}"):
            model = clone(classify).fit(X_train[:, columns], y_train)
            accuracy[name] = balanced_accuracy_score(y_test, model.predict(X_test[:, columns]))

    report("Features after each stage", select.stage_sizes_, ",")
    report("Held-out balanced accuracy", accuracy, ".1%")
    report("Seconds", seconds, ".1f")


def report(title, values, style):
    print(f"\n{title}")
    for name, value in values.items():
        print(f"  {name:<30}{value:>8{style}}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", help="one folder a person (default: synthetic faces)")
    try:
        run(parser.parse_args().folder)
    except (OSError, ValueError) as error:
        parser.exit(1, f"{error}\n")
