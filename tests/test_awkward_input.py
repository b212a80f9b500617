"""Give every public estimator awkward input, and expect the usual result or a clear error."""

import importlib
import pkgutil
from functools import cache

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse import coo_array, csr_matrix
from sklearn.base import BaseEstimator, clone, is_classifier
from sklearn.exceptions import NotFittedError
from sklearn.feature_selection import SelectKBest, chi2
from sklearn.utils import get_tags

import skfacesel
from skfacesel.image.htl3 import Layer, Normalization

# Three classes of eight rows. Small whole numbers survive every dtype, and fold into 4 x 4 images.
y = np.arange(24) % 3
X = np.random.default_rng(0).integers(0, 30, (24, 16)) + 60.0 * (np.arange(16) % 5 == y[:, None])
X.flags.writeable = y.flags.writeable = False
NAMES = [f"c{index}" for index in range(16)]

# Only what is required, or needed to be quick on so small a table.
SETTINGS = {
    "AlphaBetaKSelector": {"alpha": 2, "effort": 0},
    "ConsensusSelector": {"alpha": 2, "effort": 0},
    "ECOCSeparabilityCoder": {"cv": 2},
    "EyeAligner": {"size": 8, "detector": lambda pixels: (1, 1, 2, 1)},
    "HTL3Transformer": {
        "model": [
            Normalization(3),
            Layer(4, filter_size=3, pool_size=3, normalization=Normalization(3)),
        ],
        "image_size": 13,
    },
    "LeastSquaresSelector": {"k": 3},
    "LocalPatternHistogram": {"grid": 1, "radius": 1},
    "OneVsAllBalancer": {"selector": SelectKBest(chi2, k=2), "random_state": 0},
    "Resizer": {"size": 6},
    "SlidingDCT": {"window": 2},
    "ZernikeMoments": {"degree": 2},
}


def public_estimators():
    modules = [skfacesel] + [
        importlib.import_module(module.name)
        for module in pkgutil.walk_packages(skfacesel.__path__, "skfacesel.")
        if "._" not in module.name
    ]
    public = {name: getattr(m, name) for m in modules for name in getattr(m, "__all__", [])}
    for name, kind in sorted(public.items()):
        if isinstance(kind, type) and issubclass(kind, BaseEstimator):
            estimator = kind(**SETTINGS.get(name, {}))
            if "image_shape" in estimator.get_params():
                estimator.set_params(image_shape=(4, 4))
            yield name, estimator


ESTIMATORS = dict(public_estimators())
SUPERVISED = [name for name, each in ESTIMATORS.items() if get_tags(each).target_tags.required]
every_estimator = pytest.mark.parametrize("name", ESTIMATORS)
every_supervised = pytest.mark.parametrize("name", SUPERVISED)


def every(table):
    return pytest.mark.parametrize("case", table.values(), ids=table)


def fit(name, X, y=y):
    return clone(ESTIMATORS[name]).fit(X, y)


@cache
def fitted(name):
    return fit(name, X)


def output(model, X):
    result = model.decision_function(X) if is_classifier(model) else model.transform(X)
    return np.asarray(result.toarray() if hasattr(result, "toarray") else result, dtype=float)


def assert_usual(name, result, rows=slice(None)):
    # Rounding moves libsvm's scores by up to its tolerance, 1e-3, and decoding magnifies that.
    tolerance = 0.02 if name == "ECOCSeparabilityCoder" else 1e-5
    assert_allclose(result, output(fitted(name), X)[rows], rtol=tolerance, atol=tolerance)


def refused(message):
    return pytest.raises((ValueError, TypeError), match=message)


def frame(dtype=float):
    return pd.DataFrame(X, columns=NAMES).astype(dtype)


def spoil(values, place, value, dtype=float):
    values = np.array(values, dtype=dtype)
    values[place] = value
    return values


def test_all_estimators_are_found():
    assert set(SETTINGS) < set(ESTIMATORS)
    assert {"LeastSquaresClassifier", "MDLDiscretizer"} < set(SUPERVISED)


SAME_TABLE = {
    "writable": X.copy,
    "Fortran": lambda: np.asfortranarray(X),
    "strided": lambda: X[::-1].repeat(2, axis=1)[::-1, ::2],
    "big-endian": lambda: X.astype(">f8"),
    "float32": lambda: X.astype(np.float32),
    "int64": lambda: X.astype(np.int64),
    "objects": lambda: X.astype(object),
    "lists": X.tolist,
    "pandas, falling index": lambda: frame().set_axis(np.arange(24)[::-1]),
    "pandas, repeated index": lambda: frame().set_axis(["a", "b"] * 12),
    "pandas, two-level index": lambda: frame().set_index([y, y]),
    "pandas, numbered columns": lambda: frame().set_axis(np.arange(16)[::-1], axis=1),
    "pandas, nullable": lambda: frame({"c0": "Float64", "c1": "Int64", "c2": "UInt8"}),
    "pandas, categorical": lambda: frame({"c0": "category", "c5": "category"}),
    "polars": lambda: pl.DataFrame(X, NAMES).cast({"c1": pl.Int16}),
}


@every(SAME_TABLE)
@every_estimator
def test_the_form_of_a_table_changes_nothing(name, case):
    table = case()
    assert_usual(name, output(fit(name, table), table))
    assert_array_equal(np.asarray(table, dtype=float), X)


@every_estimator
def test_memory_mapped_input(name, tmp_path):
    np.save(tmp_path / "X.npy", X)
    np.save(tmp_path / "y.npy", y)
    table, labels = (np.load(tmp_path / file, mmap_mode="r") for file in ("X.npy", "y.npy"))
    assert_usual(name, output(fit(name, table, labels), table))


@every({"csr": csr_matrix, "coo": coo_array})
@every_estimator
def test_sparse_input_works_where_the_tags_say_so(name, case):
    if get_tags(ESTIMATORS[name]).input_tags.sparse:
        assert_usual(name, output(fit(name, case(X)), case(X)))
    else:
        with refused("[Ss]parse"):
            fit(name, case(X))


TEXT = "(column 'c7'|Image 0).*('tall'|str)"
BAD_TABLES = {
    "None": (None, "None|scalar|NaN"),
    "no rows": (X[:0], "0 (sample|rows)"),
    "no rows in a frame": (frame()[:0], "0 (sample|rows)|is empty"),
    "empty list": ([], "0 rows|Expected 2D"),
    "no columns": (X[:, :0], "0 feature"),
    "one dimension": (X[:, 0], "Expected 2D"),
    "infinity": (spoil(X, (3, 7), np.inf), "(column 7|Image 3) .*infinity"),
    "infinity in pandas": (frame().assign(c7=-np.inf), "(column 'c7'|Image 0) .*infinity"),
    "infinity in polars": (
        pl.DataFrame(spoil(X, (3, 7), np.inf), NAMES),
        "(column 'c7'|Image 3) .*infinity",
    ),
    "text in pandas": (frame().assign(c7="tall"), TEXT),
    "categorical text": (frame().assign(c7=pd.Categorical(["tall"] * 24)), TEXT),
    "text in polars": (pl.DataFrame(X, NAMES).with_columns(c7=pl.lit("tall")), TEXT),
    "dates": (frame().assign(c7=pd.Timestamp("2020-01-01")), "column 'c7'"),
    "complex": (X + 1j, "Complex"),
}


@every(BAD_TABLES)
@every_estimator
def test_a_bad_table_is_refused_with_the_cause(name, case):
    table, message = case
    with refused(message):
        # Some image steps first read the pixels when they transform.
        output(fit(name, table, y[:0] if np.shape(table)[:1] == (0,) else y), table)


@every(
    {
        "no rows": BAD_TABLES["no rows"],
        "narrower": (X[:, 1:], "15 features"),
        "wider": (np.c_[X, y], "17 features"),
    }
)
@every_estimator
def test_a_changed_shape_is_refused_after_fit(name, case):
    table, message = case
    with refused(message):
        output(fitted(name), table)


@every_estimator
def test_reordered_columns_are_refused_after_fit(name):
    with refused("feature names"):
        output(fit(name, frame()), frame()[NAMES[::-1]])


@every_estimator
def test_use_before_fit_is_refused_or_needs_no_fit(name):
    if get_tags(ESTIMATORS[name]).requires_fit:
        with pytest.raises(NotFittedError):
            output(ESTIMATORS[name], X)
    else:
        assert_usual(name, output(ESTIMATORS[name], X))


WITH_A_GAP = spoil(X, (3, 7), np.nan)
MISSING_VALUES = {
    "NaN": WITH_A_GAP,
    "pandas NA": pd.DataFrame(WITH_A_GAP).astype("Int64"),
    "polars null": pl.DataFrame(WITH_A_GAP, nan_to_null=True),
}


@pytest.mark.filterwarnings("ignore:X has feature names")
@every(MISSING_VALUES)
@every_estimator
def test_a_missing_value_works_where_the_tags_say_so(name, case):
    if get_tags(ESTIMATORS[name]).input_tags.allow_nan:
        assert_array_equal(output(fit(name, case), case), output(fit(name, WITH_A_GAP), WITH_A_GAP))
        assert_usual(name, output(fitted(name), case)[4:], slice(4, None))
        return
    with refused(r"column \S*7.*NaN"):
        fit(name, case)
    with refused(r"(column \S*7|Image 3).*NaN"):
        output(fitted(name), case)


@every_estimator
def test_infinity_after_fit_is_refused_or_passed_on(name):
    table = spoil(X, (3, slice(None)), np.inf)
    if hasattr(fitted(name), "get_support") and get_tags(fitted(name)).input_tags.allow_nan:
        assert_array_equal(output(fitted(name), table), table[:, fitted(name).get_support()])
    else:
        with refused("(column 0|Image 3) .*infinity"):
            output(fitted(name), table)


@every_estimator
def test_one_row(name):
    assert_usual(name, output(fitted(name), X[:1]), slice(1))
    if name in SUPERVISED:
        with refused("at least 2 classes"):
            fit(name, X[:1], y[:1])
    else:
        assert np.isfinite(output(fit(name, X[:1], y[:1]), X[:1])).all()


def assert_tells_classes_apart(model, X, y):
    if is_classifier(model):
        assert_array_equal(model.predict(X), y)
    else:
        kept = output(model, X)
        centres = np.array([kept[y == label].mean(axis=0) for label in range(3)])
        assert_array_equal(np.square(kept[:, None] - centres).sum(axis=2).argmin(axis=1), y)


@every({"constant": np.full((24, 2), 7.0), "repeated": X[:, 3:5]})
@every_supervised
def test_useless_columns_are_not_selected_and_do_no_harm(name, case):
    table = np.c_[X, case]
    model = fit(name, table)
    assert_tells_classes_apart(model, table, y)
    if hasattr(model, "get_support"):
        assert not model.get_support()[16:].any()


@pytest.mark.filterwarnings("ignore:.*no feature", "ignore:No features were selected")
@every({"all constant": np.full_like(X, 7), "all zero": 0 * X, "all repeated": X[:, [0] * 16]})
@every_estimator
def test_a_table_with_little_or_nothing_in_it_gives_finite_output(name, case):
    result = output(fit(name, case), case)
    assert np.isfinite(result).all()
    assert_allclose(result[case[:, 0] == case[0, 0]] - result[0], 0, atol=1e-5)


@every_supervised
def test_equal_rows_with_different_labels_spoil_only_themselves(name):
    assert_tells_classes_apart(fit(name, np.r_[X, X[:1]], np.r_[y, 1]), X[1:], y[1:])


WORDS = np.array(["ann", "bo", "cy"])[y]
SAME_LABELS = {
    "text": WORDS,
    "list of text": WORDS.tolist(),
    "whole floats": y - 1.0,
    "objects": y.astype(object),
    "pandas text": pd.Series(WORDS, np.arange(24)[::-1], dtype="string"),
    "pandas categories": pd.Series(pd.Categorical(WORDS, ["cy", "unused", "bo", "ann"])),
    "pandas nullable beyond float64": pd.Series(y + 2**60, dtype="Int64"),
    "polars text": pl.Series(WORDS),
    "polars categories": pl.Series(WORDS, dtype=pl.Categorical),
}


@every(SAME_LABELS)
@every_supervised
def test_the_form_of_the_labels_changes_nothing(name, case):
    model = fit(name, X, case)
    assert_usual(name, output(model, X))
    if is_classifier(model):
        assert model.predict(X).tolist() == list(case)


@every({"numpy": y == 1, "pandas": pd.Series(y == 1, dtype="boolean"), "polars": pl.Series(y == 1)})
@every_supervised
def test_boolean_labels(name, case):
    model = fit(name, X, case)
    assert_allclose(output(model, X), output(fit(name, X, y % 2), X))
    if is_classifier(model):
        assert_array_equal(model.predict(X), y == 1, strict=True)


MISSING_LABEL = "missing .* label in row 5"
BAD_LABELS = {
    "None": (None, "requires y"),
    "empty": ([], "y is empty"),
    "too few": (y[1:], "inconsistent numbers of samples"),
    "one class": (0 * y, "at least 2 classes"),
    "continuous": (y + 0.5, "continuous"),
    "two columns": (np.c_[y, y], "1d array"),
    "text and numbers": ([1, "1", "a"] * 8, "mixes text"),
    "NaN": (spoil(y, 5, np.nan), MISSING_LABEL),
    "infinity": (spoil(y, 5, np.inf), "infinite label in row 5"),
    "None in text": (spoil(WORDS, 5, None, object), MISSING_LABEL),
    "NaN in a list of text": (spoil(WORDS, 5, np.nan, object).tolist(), MISSING_LABEL),
    "NA in text": (pd.Series(spoil(WORDS, 5, None, object), dtype="string"), MISSING_LABEL),
    "NA in integers": (pd.Series(spoil(y, 5, np.nan), dtype="Int64"), MISSING_LABEL),
    "NA in categories": (pd.Categorical(spoil(WORDS, 5, None, object)), MISSING_LABEL),
    "null in text": (pl.Series(spoil(WORDS, 5, None, object).tolist()), MISSING_LABEL),
}


@every(BAD_LABELS)
@every_supervised
def test_bad_labels_are_refused_with_the_cause(name, case):
    labels, message = case
    with refused(message):
        fit(name, X, labels)


PARAMETERS = [
    (name, parameter)
    for name, estimator in ESTIMATORS.items()
    for parameter in estimator.get_params(deep=False)
    if parameter != "verbose"  # only its truth matters
]


@pytest.mark.parametrize(("name", "parameter"), PARAMETERS)
def test_a_wrong_parameter_is_named_by_fit(name, parameter):
    for value in "nonsense", -7.5, np.nan, object():
        estimator = clone(ESTIMATORS[name]).set_params(**{parameter: value})
        with refused(rf"\b{parameter}\b.* must |Expected .?{parameter}"):
            estimator.fit(X, y)
