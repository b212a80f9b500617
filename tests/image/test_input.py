import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from scipy import sparse
from sklearn.utils import Bunch
from sklearn.utils.estimator_checks import parametrize_with_checks
from sklearn.utils.validation import check_is_fitted

from skfacesel.image._base import ImageTransformer
from skfacesel.image._input import as_images

LEVELS = np.random.default_rng(0).integers(0, 256, (5, 8, 6), dtype=np.uint8)
EXPECTED = LEVELS / np.float32(255)
ROWS = LEVELS.reshape(5, -1)


class Rows(ImageTransformer):
    def __init__(self, image_shape=None):
        self.image_shape = image_shape

    def fit(self, X, y=None):
        self.n_images_ = len(self._read_images(X, reset=True))
        return self

    def transform(self, X):
        check_is_fitted(self)
        images = self._read_images(X, reset=False).stack()
        return images.reshape(len(images), -1)


@pytest.fixture(scope="module")
def paths(tmp_path_factory):
    folder = tmp_path_factory.mktemp("images")
    for index, levels in enumerate(LEVELS):
        Image.fromarray(levels).save(folder / f"{index}.png")
    return sorted(map(str, folder.iterdir()))


@parametrize_with_checks([Rows(image_shape=(1, -1))])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


FORMS = {
    "uint8": lambda _: LEVELS,
    "uint16": lambda _: (LEVELS * np.uint16(257)).astype(">u2"),
    "float64": lambda _: LEVELS / 255,
    "fortran": lambda _: np.asfortranarray(EXPECTED),
    "objects": lambda _: EXPECTED.astype(object),
    "one channel": lambda _: LEVELS[..., None],
    "rgb": lambda _: np.stack([LEVELS] * 3, axis=-1),
    "rgba": lambda _: np.stack([LEVELS] * 3 + [np.full_like(LEVELS, 255)], axis=-1),
    "list": lambda _: list(LEVELS),
    "nested lists": lambda _: EXPECTED.tolist(),
    "pillow": lambda _: tuple(map(Image.fromarray, LEVELS)),
    "array of arrays": lambda _: np.fromiter(LEVELS, dtype=object),
    "series of arrays": lambda _: pd.Series(list(LEVELS), index=[9, 3, 3, 1, 0]),
    "frame of arrays": lambda _: pd.DataFrame({"image": list(LEVELS)}),
    "paths": lambda paths: paths,
    "array of paths": np.array,
    "series of paths": lambda paths: pd.Series(paths, index=[4, 3, 2, 1, 0], dtype="string"),
    "categorical paths": lambda paths: pd.Series(paths, dtype="category"),
    "frame of paths": lambda paths: pd.DataFrame({"path": paths}, index=list("edcba")),
    "polars series": pl.Series,
    "polars frame": lambda paths: pl.DataFrame({"path": paths}),
    "polars arrays": lambda _: pl.Series(LEVELS),
    "mixture": lambda paths: [paths[0], Image.fromarray(LEVELS[1]), *LEVELS[2:]],
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_pixels(form, paths):
    X = FORMS[form](paths)
    batch = as_images(X)
    assert batch.stack().dtype == batch[0].dtype == np.float32
    assert_array_equal(batch.stack(), EXPECTED)
    assert_array_equal(list(batch), EXPECTED)
    parts = pickle.loads(pickle.dumps(batch.split(2)))
    assert_array_equal(np.concatenate([part.stack() for part in parts]), EXPECTED)
    assert_array_equal(Rows((8, 6)).fit(ROWS).transform(X), EXPECTED.reshape(5, -1))


@pytest.mark.parametrize("dtype", [np.int16, np.int64, np.uint32, np.float16])
def test_other_dtypes_keep_their_values(dtype):
    assert_array_equal(as_images(LEVELS.astype(dtype)).stack(), LEVELS)


def test_stack_copies_and_agrees_with_single_images_across_blocks():
    X = np.random.default_rng(0).random((30, 70, 70, 4))
    X[7] *= 255
    assert_allclose(as_images(X).stack(), list(as_images(X)), rtol=1e-6)
    assert not np.shares_memory(as_images(EXPECTED).stack(), EXPECTED)


@pytest.mark.parametrize(
    ("X", "message"),
    [
        ("a.jpg", r"Pass \[X\]"),
        (Image.new("L", (4, 4)), r"Pass \[X\]"),
        (np.zeros((40, 40, 3)), "looks like one image"),
        (np.zeros((40, 40, 1)), "looks like one image"),
        (ROWS, "image_shape"),
        (ROWS.tolist(), "image_shape"),
        (pd.DataFrame(ROWS), "image_shape"),
        (np.arange(4), "Image 0 is"),
        ([], "empty"),
        (LEVELS[:0], "empty"),
        (pd.DataFrame({"path": []}), "empty"),
        (LEVELS[:, :0], "empty"),
        ([Image.new("L", (0, 4))], "Image 0.*empty"),
        (sparse.csr_array(ROWS), "sparse"),
        ([sparse.csr_array(ROWS)], "Image 0 is sparse"),
        (LEVELS * 1j, "complex128"),
        ([LEVELS[0], LEVELS[0] * 1j], "Image 1 has dtype complex"),
        ([[[1, 2], [3]]], "Image 0 is not a rectangular"),
        (np.zeros((2, 3, 8, 6)), "channels last"),
        ([np.zeros((3, 8, 6))], "channels last"),
        (np.zeros((2, 8, 6, 2)), r"shape \(8, 6, 2\)"),
        (np.zeros((2, 2, 8, 6, 3)), "has shape"),
        ([LEVELS[0], None], "Image 1 is None"),
        (pd.Series([np.nan, "a.jpg"]), "Image 0 is nan"),
        (pd.DataFrame({"age": [3], "path": ["a.jpg"]}), "2 columns"),
        (iter(LEVELS), "list or array"),
        ({"a.jpg"}, "got set"),
        (Bunch(images=LEVELS), "images attribute"),
        ([LEVELS[0], LEVELS[0].T], r"Image 1 has shape \(6, 8\), not \(8, 6\)"),
    ],
)
def test_bad_input_is_explained(X, message):
    with pytest.raises((ValueError, TypeError), match=message):
        Rows().fit(X).transform(X)


@pytest.mark.parametrize("value", [np.nan, -np.inf, 1e300])
@pytest.mark.parametrize("container", [np.asarray, list])
@pytest.mark.parametrize("channels", [1, 4])
def test_a_bad_value_is_traced_to_its_image(value, container, channels):
    X = np.ones((5, 8, 6, channels))
    X[3, 2, 2, -1] = value
    with pytest.raises(ValueError, match="Image 3 contains NaN, infinity"):
        as_images(container(X)).split(2)[1].stack()


def test_errors_name_the_file(paths):
    with pytest.raises(ValueError, match=r"0\.png' has shape \(8, 6\), not \(3, 3\)"):
        as_images(paths).stack((3, 3))
    with Image.open(paths[0]) as image:
        pass
    with pytest.raises(ValueError, match=r"0\.png' cannot be read"):
        as_images([image])[0]


def test_fit_opens_no_file():
    fitted = Rows().fit(["absent.jpg"])
    with pytest.raises(FileNotFoundError, match=r"absent\.jpg"):
        fitted.transform(["absent.jpg"])


@pytest.mark.parametrize("shape", [(8, 6), (-1, 6), [8, -1], (8, 6, 1)])
@pytest.mark.parametrize("container", [np.asarray, list, pd.DataFrame, pl.DataFrame])
def test_flat_rows(shape, container):
    batch = Rows(shape)._read_images(container(ROWS), reset=True)
    assert_array_equal(batch.stack(), EXPECTED)


@pytest.mark.parametrize("shape", [8, (48,), (-1, -1), (0, 6), (8.0, 6), (8, 3, 2), "86", (7, -1)])
def test_wrong_image_shape(shape):
    with pytest.raises(ValueError, match="image_shape"):
        Rows(shape).fit(ROWS)


def test_a_refit_forgets_the_table():
    rows = Rows((8, 6)).fit(pd.DataFrame(ROWS).add_prefix("pixel"))
    assert rows.n_features_in_ == len(rows.feature_names_in_) == 48
    rows.fit(LEVELS)
    assert not hasattr(rows, "n_features_in_")
    assert not hasattr(rows, "feature_names_in_")
