import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from scipy.ndimage import map_coordinates
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline

from skfacesel.datasets import make_faces
from skfacesel.image import EyeAligner, Flattener

NAMES = ["file", "x1", "y1", "x2", "y2"]


@pytest.fixture(scope="module")
def rows(tmp_path_factory):
    folder, rng = tmp_path_factory.mktemp("faces"), np.random.default_rng(0)
    for index in range(3):
        levels = rng.integers(0, 256, (30 + index, 40), dtype=np.uint8)
        Image.fromarray(levels).save(folder / f"{index}.png")
    return [(str(folder / f"{index}.png"), 10.0, 12.0 + index, 28.0, 13.5) for index in range(3)]


@given(st.floats(-130, 130), st.floats(6, 70))
def test_the_picture_is_turned_and_scaled_about_the_eyes(degrees, distance):
    line = distance * np.exp(1j * np.radians(degrees))
    left = 100 + 90j - line / 2
    eyes = (left.real, left.imag, (left + line).real, (left + line).imag)
    # Pictures of their own coordinates show where each new pixel came from.
    y, x = np.indices((190, 203), dtype=float)
    aligner = EyeAligner((20, 30), eye_distance=0.5, eye_height=0.4)
    source_x, source_y = aligner.fit_transform([(x, *eyes), (y, *eyes)])
    assert_array_equal(aligner.eyes_, [7, 7.5, 22, 7.5])
    rows, columns = np.indices((20, 30))
    expected = left + line * (columns - 7 + 1j * (rows - 7.5)) / 15
    # Interpolation is exact on a ramp; Pillow's filter for reducing is off by a few hundredths.
    tolerance = 0.05 * distance / 15 * np.sqrt(2) if distance > 22 else 1e-3
    assert_allclose(source_x + 1j * source_y, expected, atol=tolerance)


def test_an_aligned_face_is_unchanged_whichever_eye_comes_first():
    image = np.random.default_rng(0).random((20, 20))
    X = [(image, 4.5, 9.5, 14.5, 9.5), (image, 14.5, 9.5, 4.5, 9.5)]
    aligned = EyeAligner(20, eye_distance=0.5, eye_height=0.5).fit_transform(X)
    assert_allclose(aligned, [image, image], atol=1e-6)


def test_a_large_picture_is_averaged_down():
    stripes = np.tile([0.0, 1.0], (400, 200))
    aligned = EyeAligner(20).fit_transform([(stripes, 150, 200, 246, 200)])
    assert_allclose(aligned, 0.5, atol=0.02)


def test_all_forms_of_table_agree(rows):
    expected = EyeAligner(16).fit_transform(rows)
    frame = pd.DataFrame(rows, columns=NAMES, index=[7, 7, 2])
    polars = pl.DataFrame(rows, schema=NAMES, orient="row")
    for X in (frame, frame.convert_dtypes(), frame.to_numpy(), np.array(rows), polars):
        assert_array_equal(EyeAligner(16).fit_transform(X), expected)
    wider = frame.assign(age=3).iloc[:, ::-1]
    for columns in (NAMES, [5, 4, 3, 2, 1]):
        assert_array_equal(EyeAligner(16, columns=columns).fit_transform(wider), expected)


def test_a_detector_stands_in_for_columns(rows):
    aligner = EyeAligner(16, detector=lambda pixels: [(10, len(pixels) - 18), (28, 13.5)])
    paths = [row[0] for row in rows]
    assert_array_equal(aligner.fit_transform(paths), EyeAligner(16).fit_transform(rows))


def test_reordered_columns_are_noticed(rows):
    frame = pd.DataFrame(rows, columns=NAMES)
    with pytest.raises(ValueError, match="same order"):
        EyeAligner().fit(frame).transform(frame[["file", "x1", "x2", "y1", "y2"]])


def test_eyes_follow_their_images_through_cross_validation():
    faces, rng = make_faces(4, 6, size=(48, 48), variation=0.2), np.random.default_rng(0)
    shifts = rng.integers(0, 40, (24, 2))
    frame = pd.DataFrame(faces.eyes + np.tile(shifts, 2))
    moved = [
        np.pad(image, [(y, 40 - y), (x, 40 - x)], mode="edge")
        for image, (x, y) in zip(faces.images, shifts, strict=True)
    ]
    frame.insert(0, "image", moved)
    frame.columns = NAMES
    cv = StratifiedKFold(2, shuffle=True, random_state=0)
    steps = Flattener(), KNeighborsClassifier(1)
    aligned = cross_val_score(make_pipeline(EyeAligner(24), *steps), frame, faces.target, cv=cv)
    plain = cross_val_score(make_pipeline(*steps), moved, faces.target, cv=cv)
    assert aligned.mean() > 0.9 > 0.7 > plain.mean()


@pytest.mark.parametrize(
    ("eyes", "message"),
    [
        ((10, np.nan, 20, 10), "missing or outside"),
        ((10, 35, 20, 10), "missing or outside"),
        ((10, pd.NA, 20, 10), "four numbers"),
        ((0.3, 0.4, 0.7, 0.4), "not shares"),
    ],
)
def test_bad_eyes_name_their_file(rows, eyes, message):
    with pytest.raises(ValueError, match=rf"1\.png.*{message}"):
        EyeAligner().fit_transform([rows[0], (rows[1][0], *eyes)])


@pytest.mark.parametrize(
    ("X", "columns", "message"),
    [
        ([], None, "empty"),
        (pd.DataFrame(columns=NAMES), None, "empty"),
        (["a.png", "b.png"], None, "Each row"),
        (np.ones((2, 5, 5)), None, "Each row"),
        ([("a.png", 1, 2)], None, "3 columns"),
        ([("a.png", 1, 2, 3, 4), ("b.png", 1)], None, "Row 1"),
        ([(1, 2, 3, 4, "a.png")], None, "Image 0 is 1"),
        (pd.DataFrame(columns=NAMES), ["path", *NAMES[1:]], "no column 'path'"),
        (pd.DataFrame(columns=["file", *"xyxy"]), None, "different names"),
        (pd.DataFrame(columns=NAMES), NAMES[1:], "must name five"),
    ],
)
def test_bad_tables_are_explained(X, columns, message):
    with pytest.raises(ValueError, match=message):
        EyeAligner(columns=columns).fit(X)


def test_what_lies_outside_the_picture_repeats_its_edge():
    image = np.random.default_rng(0).random((10, 10))
    aligner = EyeAligner(20, eye_distance=0.25, eye_height=0.5)
    aligned = aligner.fit_transform([(image, 2, 4.5, 7, 4.5)])[0]
    assert_allclose(aligned, np.pad(image, 5, mode="edge"), atol=1e-6)


@given(st.integers(1, 40), st.integers(3, 40), st.floats(-1, 1))
def test_interpolation_agrees_with_scipy(height, width, slope):
    image = np.random.default_rng(0).random((height, width))
    left = (height - 1) / 2 * 1j
    line = 2 + 0.4j * slope
    eyes = left.real, left.imag, (left + line).real, (left + line).imag
    aligned = EyeAligner(20, eye_distance=0.1, eye_height=0.5).fit_transform([(image, *eyes)])
    rows, columns = np.indices((20, 20))
    points = left + line * (columns - 8.5 + 1j * (rows - 9.5)) / 2
    expected = map_coordinates(image, [points.imag, points.real], order=1, mode="nearest")
    assert_allclose(aligned[0], expected, atol=1e-5)


def test_a_face_in_a_large_photograph_is_aligned_as_if_cut_out():
    photograph = np.random.default_rng(0).random((900, 1200))
    whole = photograph, 700.3, 400, 740, 405
    part = photograph[300:550, 600:850], 100.3, 100, 140, 105
    assert_allclose(*EyeAligner(20).fit_transform([whole, part]), atol=1e-4)
