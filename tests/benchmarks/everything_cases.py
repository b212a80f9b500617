"""What `everything.py` times. Given a size, a case returns our call and its peer's, or None."""

import sys
import tempfile
from collections.abc import Callable
from functools import cache, partial
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

import matplotlib.pyplot as plt
import numpy as np
from PIL import Image
from scipy.spatial.distance import pdist
from sklearn.dummy import DummyClassifier
from sklearn.feature_selection import RFE, SelectKBest
from sklearn.linear_model import RidgeClassifier, RidgeClassifierCV
from sklearn.metrics import top_k_accuracy_score
from sklearn.model_selection import GridSearchCV, StratifiedShuffleSplit
from sklearn.multiclass import OneVsRestClassifier
from sklearn.neighbors import NearestCentroid
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC

import skfacesel as sfs
from skfacesel import datasets, image, model_selection, plotting
from tests.benchmarks import alpha_beta_k_peers, descriptors, least_squares, loading, mdl
from tests.shared_data import shared_folder

plt.switch_backend("agg")
SCRATCH = tempfile.TemporaryDirectory()
CASES = []


class Case(NamedTuple):
    group: str
    name: str
    prepare: Callable
    sizes: list
    peer: str
    note: str


def case(group, name, small, usual, *, peer="", note="", wide=False):
    """Register a case whose first size grows tenfold; with `wide`, one for the second size too."""

    def register(prepare):
        first, *rest = usual
        CASES.append(Case(group, name, prepare, [small, usual, (10 * first, *rest)], peer, note))
        if wide:
            CASES.append(CASES[-1]._replace(sizes=[small, usual, (first, 10 * rest[0])]))
        return prepare

    return register


@cache
def drawn():
    return datasets.make_faces(5, 80, size=(112, 92))


def faces(n_images):
    """Return 8-bit pictures of five people and their labels; noise keeps the repeats apart."""
    rows = np.resize(np.arange(400).reshape(5, 80).T, n_images)
    noise = np.random.default_rng(0).integers(8, size=(n_images, 112, 92), dtype=np.uint8)
    return (247 * drawn().images).astype(np.uint8)[rows] + noise, drawn().target[rows]


def table(n_rows, n_columns, n_classes=5):
    return mdl.shifted_normals(n_rows, n_columns, n_classes, shift=0.5)


def scores(n_probes, n_people):
    rng = np.random.default_rng(0)
    return np.arange(n_probes) % n_people, rng.random((n_probes, n_people))


def write(pictures, names):
    folder = Path(tempfile.mkdtemp(dir=SCRATCH.name))
    for pixels, name in zip(pictures, names, strict=True):
        (folder / name).parent.mkdir(exist_ok=True)
        Image.fromarray(pixels).save(folder / name)
    return folder


def feret_names(n_files):
    return [f"{row // 11:05}b{'abcdefghijk'[row % 11]}010_960521.tif" for row in range(n_files)]


LOADING = "Loading (pictures)"


@case(LOADING, "load_faces", (10,), (200,), peer="Pillow loop")
def load_faces(n_images):
    pictures, people = faces(n_images)
    folder = write(pictures, [f"{person}/{row}.jpg" for row, person in enumerate(people)])
    return partial(datasets.load_faces, folder), partial(loading.pillow_loop, folder, "*/*.jpg")


@case(LOADING, "load_feret", (11,), (110,), peer="Pillow loop")
def load_feret(n_images):
    folder = write(faces(n_images)[0], feret_names(n_images))
    return partial(datasets.load_feret, folder), partial(loading.pillow_loop, folder, "*.tif")


@case(LOADING, "load_image", (100, 100), (1000, 1000), peer="Pillow loop", note="(pixels)")
def load_image(height, width):
    colour = Image.fromarray(np.dstack(faces(3)[0])).resize((width, height))
    folder = write([np.asarray(colour)], ["1.jpg"])
    return partial(datasets.load_image, folder / "1.jpg"), partial(loading.pillow_loop, folder, "*")


@case(LOADING, "make_faces", (5,), (50,))
def make_faces(n_images):
    return partial(datasets.make_faces, 5, n_images // 5), None


IMAGES = "Image steps (pictures)"


def image_step(name, ours, peer_name="", peer=None):
    @case(IMAGES, name, (10,), (400,), peer=peer_name)
    def prepare(n_images):
        pictures = faces(n_images)[0]
        return partial(ours, pictures), peer and partial(peer, pictures)


for name, contest in {
    "Resizer": "Resizing",
    "Downsampler": "2 x 2 averaging",
    "EyeAligner": "Eye alignment",
    "IlluminationNormalizer": "Tan-Triggs",
    "SlidingDCT": "Sliding DCT",
    "LocalPatternHistogram": "LBP",
    "ZernikeMoments": "Zernike moments",
}.items():
    step, peers = descriptors.CONTESTS[contest]
    image_step(name, step, *next(iter(peers.items())))
image_step("RegionCropper", image.RegionCropper().fit_transform)
image_step("MeanFaceMask", image.MeanFaceMask().fit_transform)
image_step("Flattener", image.Flattener().fit_transform)
image_step("find_outliers", image.find_outliers)


@cache
def onnx_runtime():
    if not (shared_folder() and find_spec("torch") and find_spec("onnxruntime")):
        return None
    sys.path.append(str(shared_folder() / "peers"))
    from htl3_peers import onnx_peer

    return onnx_peer(1)


@case(IMAGES, "HTL3Transformer", (1,), (30,), peer="ONNX Runtime")
def htl3(n_images):
    canvases, peer = image.Resizer(200).fit_transform(faces(n_images)[0]), onnx_runtime()
    return partial(sfs.HTL3Transformer().fit_transform, canvases), peer and partial(peer, canvases)


@case(IMAGES, "make_face_pipeline", (10,), (20,), note="(fit)")
def face_pipeline(n_images):
    return partial(sfs.make_face_pipeline().fit, *faces(n_images)), None


TABLES = "Tables (rows x columns)"


def table_case(name, small=(50, 20), usual=(200, 2500), **options):
    return case(TABLES, name, small, usual, wide=True, **options)


def table_step(name, ours, peer_name="", peer=None, **options):
    @table_case(name, peer=peer_name, **options)
    def prepare(*shape):
        X, y = table(*shape)
        return partial(ours, X, y), peer and partial(peer, X, y)


@table_case("MDLDiscretizer", peer="Orange")
def discretizer(*shape):
    X, y = table(*shape)
    return mdl.ours(X, y), find_spec("Orange") and mdl.orange(X, y)


table_step("EntropyFilter", sfs.EntropyFilter().fit_transform)
table_step("AlphaBetaKSelector", sfs.AlphaBetaKSelector().fit)


@case(TABLES, "AlphaBetaKSelector", (12, 100), (100, 2500), peer="HiGHS", note="(alpha=20, codes)")
def smallest_set(*shape):
    X, y = table(*shape, n_classes=2)
    # From 100 rows on, HiGHS runs into its time limit.
    peer = partial(alpha_beta_k_peers.highs, X > 0, y) if len(X) < 100 else None
    return partial(alpha_beta_k_peers.ours, X > 0, y), peer


table_step("OneVsAllBalancer", sfs.OneVsAllBalancer(sfs.EntropyFilter(), random_state=0).fit)
table_step(
    "ConsensusSelector",
    sfs.ConsensusSelector(alpha=20, beta=0, effort=0.1).fit,
    note="(alpha=20, effort=0.1)",
)
table_step(
    "LeastSquaresClassifier",
    sfs.LeastSquaresClassifier().fit,
    "`RidgeClassifierCV`",
    RidgeClassifierCV(least_squares.SEVEN_PENALTIES).fit,
)
table_step(
    "LeastSquaresSelector",
    sfs.LeastSquaresSelector(10).fit,
    "`RFE`",
    RFE(RidgeClassifier(), n_features_to_select=10, step=0.1).fit,
)
table_step("least_squares_cost", sfs.least_squares_cost)


@table_case("ECOCSeparabilityCoder", (50, 3), (200, 5), peer="One-vs-all", note="(rows x classes)")
def ecoc(n_rows, n_classes):
    X, y = table(n_rows, 20, n_classes)
    models = sfs.ECOCSeparabilityCoder(SVC()), OneVsRestClassifier(SVC())
    return [lambda model=model: model.fit(X, y).predict(X) for model in models]


@case(TABLES, "separability_matrix", (5, 5), (100, 100), peer="SciPy's `pdist`")
def separability(*shape):
    code = np.random.default_rng(0).choice([-1, 1], shape)
    return partial(sfs.separability_matrix, code), partial(pdist, code, "hamming")


SPLITS = "Splits and scores (rows x people)"


@case(SPLITS, "PerClassSplit", (50, 5), (6640, 83), peer="`StratifiedShuffleSplit`")
def per_class_split(n_rows, n_people):
    y = np.arange(n_rows) % n_people
    splitters = model_selection.PerClassSplit(5), StratifiedShuffleSplit(train_size=5 * n_people)
    return [lambda splitter=splitter: list(splitter.split(y, y)) for splitter in splitters]


@case(SPLITS, "FeretProtocol", (22,), (2200,), note="(B2)")
def feret_protocol(n_files):
    names = feret_names(n_files)
    protocol = model_selection.FeretProtocol("B2", n_people=n_files // 11)
    return lambda: list(protocol.split(names)), None


@case(SPLITS, "cumulative_match_curve", (50, 5), (1200, 1200), peer="`top_k_accuracy_score`")
def match_curve(*shape):
    functions = model_selection.cumulative_match_curve, top_k_accuracy_score
    return [partial(function, *scores(*shape)) for function in functions]


DISPLAYS = "Displays, drawn"


def drawing(make_display, *arguments):
    def draw():
        figure = make_display(*arguments).figure_
        figure.canvas.draw()
        plt.close(figure)

    return draw, None


@case(DISPLAYS, "CodeBookDisplay", (3,), (8,), note="(classes)")
def code_book(n_classes):
    coder = sfs.ECOCSeparabilityCoder(NearestCentroid()).fit(*table(30 * n_classes, 20, n_classes))
    return drawing(plotting.CodeBookDisplay.from_estimator, coder)


@case(DISPLAYS, "CutPointDisplay", (50, 20), (200, 2500), note="(table)")
def cut_points(*shape):
    X, y = table(*shape)
    return drawing(plotting.CutPointDisplay.from_estimator, sfs.MDLDiscretizer().fit(X, y), X, y)


@case(DISPLAYS, "FeatureMapDisplay", (10,), (400,), note="(pictures)")
def feature_map(n_images):
    pipeline = make_pipeline(sfs.HTL3Transformer(), SelectKBest(k=1000)).fit(*faces(10))
    return drawing(plotting.FeatureMapDisplay.from_estimator, pipeline, faces(n_images)[0])


@case(DISPLAYS, "GalleryDisplay", (1,), (4,), note="(pictures)")
def gallery(n_images):
    return drawing(plotting.GalleryDisplay.from_images, *faces(n_images))


@case(DISPLAYS, "MatchCurveDisplay", (50, 5), (1200, 1200), note="(probes x people)")
def match_curve_display(*shape):
    return drawing(plotting.MatchCurveDisplay.from_predictions, *scores(*shape))


@case(DISPLAYS, "PairCoverageDisplay", (50, 20), (200, 500), note="(table)")
def pair_coverage(*shape):
    X, y = table(*shape)
    selector = sfs.AlphaBetaKSelector(effort=0).fit(X, y)
    return drawing(plotting.PairCoverageDisplay.from_estimator, selector, X, y)


@case(DISPLAYS, "SearchScoreDisplay", (2, 2), (4, 6), note="(grid)")
def search_scores(n_seeds, n_constants):
    grid = {"random_state": range(n_seeds), "constant": range(n_constants)}
    search = GridSearchCV(DummyClassifier(strategy="uniform"), grid, cv=2).fit(*table(50, 2))
    return drawing(plotting.SearchScoreDisplay.from_estimator, search)


@case(DISPLAYS, "WeightDisplay", (20,), (2500,), note="(features)")
def weights(n_features):
    classifier = sfs.LeastSquaresClassifier().fit(*table(50, n_features))
    return drawing(plotting.WeightDisplay.from_estimator, classifier)
