import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from PIL import Image, ImageFile
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from skfacesel.datasets import load_faces, load_image
from skfacesel.image._input import as_images
from skfacesel.model_selection import PerClassSplit

HEIC = b"\x00\x00\x00\x18ftypheic" + bytes(50)


def put(root, *names, content=None, size=(6, 8), level=100):
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        if content is None:
            Image.new("L", size, level).save(root / name, "PNG")
        else:
            (root / name).write_bytes(content)


def within(root, paths):
    return [Path(path).relative_to(root).as_posix() for path in paths]


def test_order_labels_and_odd_names(tmp_path):
    names = ["ann lee/a.jpg.png", "Bob/x.JPG", "s2/2", "s2/10", "s2/trip/a.png", "s10/1.png"]
    for level, name in enumerate(names):
        put(tmp_path, name, level=level)
    faces = load_faces(tmp_path, n_jobs=2)
    assert within(tmp_path, faces.filenames) == names
    assert faces.target.tolist() == ["ann lee", "Bob", "s2", "s2", "s2", "s10"]
    assert faces.images.shape == (6, 8, 6)
    assert_array_equal(faces.images[:, 0, 0], np.arange(6, dtype=np.float32) / 255)
    assert faces.skipped == {}


def test_everything_else_is_listed(tmp_path):
    hidden = ["a/._1.jpg", "a/Thumbs.db", ".DS_Store"]
    set_aside = ["a/2.pgm.bad", "a/3.JPG.bak", "a/4.jpg~"]
    put(tmp_path, "a/1.jpg", *hidden, *set_aside, "__MACOSX/a/1.jpg", ".ipynb_checkpoints/1.png")
    others = {
        "README": b"",
        "a/sizes.csv": b"BMI,age\n" * 30,
        "a/features.h5": b"\x89HDF\r\n\x1a\n" + bytes(99),
        "a/clip.mp4": b"\x00\x00\x00\x18ftypmp42" + bytes(99),
    }
    for name, content in others.items():
        put(tmp_path, name, content=content)
    faces = load_faces(tmp_path)
    assert within(tmp_path, faces.filenames) == ["a/1.jpg"]
    assert dict(zip(within(tmp_path, faces.skipped), faces.skipped.values(), strict=True)) == {
        **dict.fromkeys([*hidden, "__MACOSX", ".ipynb_checkpoints"], "hidden or system entry"),
        **dict.fromkeys(set_aside, "set aside by its ending"),
        **dict.fromkeys(others, "not a picture"),
    }


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("empty.jpg", b""),
        ("page.png", b"<html>Not found</html>"),
        ("phone.HEIC", HEIC),
        ("phone", HEIC),
        ("subject01.sad", b"GIF89a\x01"),
        ("short", b"P5 9 9 255\nabc"),
    ],
)
def test_an_unreadable_picture_is_an_error(tmp_path, name, content):
    put(tmp_path, "a/1.png")
    put(tmp_path / "a", name, content=content)
    with pytest.raises(ValueError, match=f"Cannot read image '.*{name}'"):
        load_faces(tmp_path)


def test_nothing_to_load(tmp_path):
    with pytest.raises(FileNotFoundError, match="absent"):
        load_faces(tmp_path / "absent")
    with pytest.raises(ValueError, match=f"{tmp_path.name}.*no files"):
        load_faces(tmp_path)
    put(tmp_path, "1", content=bytes(48))
    with pytest.raises(ValueError, match=r"1 not a picture.*raw_shape"):
        load_faces(tmp_path)
    with pytest.raises(ValueError, match=r"1 left out by pattern.*shell pattern"):
        load_faces(tmp_path, pattern=r"\d+")


def test_loose_pictures_and_empty_people_are_reported(tmp_path):
    put(tmp_path, "ann/1.png", "group.png")
    (tmp_path / "bob").mkdir()
    with pytest.warns(UserWarning, match=r"group\.png.*bob"):
        faces = load_faces(tmp_path)
    assert faces.target.tolist() == ["ann"]
    assert len(faces.images) == 1
    assert within(tmp_path, faces.skipped) == ["bob", "group.png"]


@pytest.mark.parametrize(
    "tops",
    [
        ("train", "Test", "extra"),
        ("training_set", "test_set", "test_set"),
        ("faces-train", "faces-eval", "faces-eval"),
        ("gallery", "probe1", "probe2"),
        ("archive",) * 3,
    ],
)
def test_folders_above_the_people_are_not_taken_for_people(tmp_path, tops):
    put(tmp_path, f"{tops[0]}/ann/1.png", f"{tops[1]}/bob/1.png", f"{tops[2]}/bob/2.png")
    with pytest.raises(ValueError, match="do not look like people"):
        load_faces(tmp_path)
    assert set(load_faces(tmp_path, label=lambda path: path.parent.name).target) == {"ann", "bob"}


@pytest.mark.parametrize(
    "names",
    [
        ["archive/ann/1.png", "archive/bob/1.png", "archive/montage.png"],
        ["ann_1.png", "bob_1.png", "thumbnails/ann_1.png"],
    ],
)
def test_a_stray_picture_does_not_make_a_person(tmp_path, names):
    put(tmp_path, *names)
    with pytest.raises(ValueError, match="do not look like people"):
        load_faces(tmp_path)


def test_people_may_have_sittings_and_names_that_resemble_splits(tmp_path):
    people = ["Val Kilmer", "Valerie", "Testa", "Sandoval", "test"]
    put(tmp_path, *(f"{person}/{sitting}/1.png" for person in people for sitting in "ab"))
    assert set(load_faces(tmp_path).target) == set(people)


@pytest.mark.parametrize("gap", [None, "", np.nan, pd.NA])
def test_a_gap_in_a_table_of_labels_is_no_person(tmp_path, gap):
    put(tmp_path, "1.png", "2.png")
    with pytest.raises(ValueError, match=r"no label for .*2\.png"):
        load_faces(tmp_path, label=lambda path: {"1": "ann", "2": gap}[path.stem])


def test_links_are_followed_once(tmp_path):
    root = tmp_path / "photos"
    put(tmp_path, "photos/zoe/1.png", "elsewhere/1.png", "unrelated/1.png")
    links = {"bob": "../elsewhere", "latest": "zoe", "zoe/loop": "..", "zoe/up": "../.."}
    for name, target in {**links, "zoe/self": "self"}.items():
        (root / name).symlink_to(target)
    faces = load_faces(root)
    assert within(root, faces.filenames) == ["bob/1.png", "zoe/1.png"]
    assert within(root, faces.skipped) == ["latest", "zoe/loop", "zoe/self", "zoe/up"]
    (root / "zoe/2.png").symlink_to("gone.png")
    with pytest.raises(FileNotFoundError, match=r"2\.png"):
        load_faces(root)


def test_accents_are_spelt_one_way(tmp_path):
    put(tmp_path, "Zoe\u0308/1.png", "Zo\u00eb/2.png", "Zof/1.png")
    assert load_faces(tmp_path).target.tolist() == ["Zof", "Zo\u00eb", "Zo\u00eb"]
    assert len(load_faces(tmp_path, pattern="Zo\u00eb/*").images) == 2


def test_flat_folders(tmp_path):
    put(tmp_path, "ann_1.png", "bob_22.png")
    assert load_faces(tmp_path).target.tolist() == [tmp_path.name] * 2
    assert load_faces(tmp_path, label="[a-z]+").target.tolist() == ["ann", "bob"]
    assert load_faces(tmp_path, label=re.compile(r"_(\d+)")).target.tolist() == ["1", "22"]
    assert load_faces(tmp_path, label=lambda path: len(path.stem) - 5).target.tolist() == [0, 1]
    with pytest.raises(ValueError, match=r"no label for .*bob_22\.png"):
        load_faces(tmp_path, label="ann")


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("pattern", ["*.jpg", "x*", "a/*", re.compile("^(?!.*png)")])
def test_pattern(tmp_path, pattern):
    put(tmp_path, "a/x.JPG", "b/y.png")
    faces = load_faces(tmp_path, pattern=pattern)
    assert within(tmp_path, faces.filenames) == ["a/x.JPG"]
    assert list(faces.skipped.values()) == ["left out by pattern"]


def test_headerless_files(tmp_path):
    pixels = b"P5 1 1 255\n" + bytes(range(13))  # Pixels may happen to look like a header.
    put(tmp_path, "1", content=pixels)
    put(tmp_path, "2.raw", content=bytes(64))
    faces = load_faces(tmp_path, raw_shape=(4, 6))
    assert_array_equal(np.rint(faces.images * 255), np.reshape(list(pixels), (1, 4, 6)))
    assert within(tmp_path, faces.skipped) == ["2.raw"]
    both = load_faces(tmp_path, raw_shape=[(4, 6), (8, 8)], max_side=6)
    assert [image.shape for image in both.images] == [(4, 6), (6, 6)]


def test_too_much_is_refused_before_decoding(tmp_path, monkeypatch):
    put(tmp_path, "a/1.png", "a/2.png", "a/3.png", size=(60, 80))
    assert load_faces(tmp_path, max_bytes=30_000, max_side=40).images.shape == (3, 40, 30)
    monkeypatch.setattr(ImageFile.ImageFile, "load", lambda _: pytest.fail("decoded"))
    with pytest.raises(ValueError, match=r"first 2 pictures.*max_side.*decode=False"):
        load_faces(tmp_path, max_bytes=30_000)
    faces = load_faces(tmp_path, max_bytes=30_000, decode=False)
    assert_array_equal(faces.images, faces.filenames)


@pytest.mark.parametrize("decode", [True, False])
def test_mixed_sizes_in_a_search(tmp_path, decode):
    for person, level in [("ann", 50), ("bob", 200)]:
        for number, size in enumerate([(6, 8), (8, 6), (6, 5)]):
            put(tmp_path, f"{person}/{number}.png", size=size, level=level)
    faces = load_faces(tmp_path, decode=decode)
    assert [image.shape for image in as_images(faces.images[[4, 0]])] == [(6, 8), (8, 6)]
    brightness = FunctionTransformer(lambda X: [[image.mean()] for image in as_images(X)])
    search = GridSearchCV(
        make_pipeline(brightness, KNeighborsClassifier(1)),
        {"kneighborsclassifier__p": [1, 2]},
        cv=PerClassSplit(2, n_splits=2, random_state=0),
    )
    assert search.fit(faces.images, faces.target).best_score_ == 1


@pytest.mark.parametrize(
    "options",
    [
        {"pattern": 3},
        {"label": 3},
        {"label": "*.png"},
        {"raw_shape": 128},
        {"raw_shape": (0, 4)},
        {"raw_shape": [(4, 4), 8]},
        {"raw_shape": (4, 4), "decode": False},
        {"max_side": 0},
        {"max_side": 9, "decode": False},
        {"max_bytes": "4GB"},
        {"decode": "no"},
    ],
)
def test_wrong_parameters(tmp_path, options):
    put(tmp_path, "a/1.png")
    with pytest.raises(ValueError, match=next(iter(options))):
        load_faces(tmp_path, **options)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("folder", "options", "n_images", "n_people"),
    [
        ("orl", {}, 400, 40),
        ("yale_a", {"label": r"subject\d+"}, 164, 15),
        ("yale_b", {}, 312, 5),
        ("yale_b", {"pattern": "*A[+-]*"}, 307, 5),
        ("pubfig05", {}, 836, 5),
        ("mit_faces", {"raw_shape": (128, 128)}, 1995, 1),
        ("mit_faces", {"raw_shape": [(128, 128), (512, 512)], "label": r"\d+"}, 1997, 1997),
    ],
)
def test_real_folders(shared, folder, options, n_images, n_people):
    root = shared / "data" / folder
    faces = load_faces(root, **options)
    assert (len(faces.images), len(set(faces.target))) == (n_images, n_people)
    assert {*faces.filenames, *faces.skipped} == {str(p) for p in root.rglob("*") if p.is_file()}
    if "raw_shape" not in options:
        assert_array_equal(faces.images[-1], load_image(faces.filenames[-1]))
