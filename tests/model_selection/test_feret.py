import numpy as np
import pytest
from sklearn import config_context
from sklearn.dummy import DummyClassifier
from sklearn.model_selection import GridSearchCV

from skfacesel.model_selection import FeretProtocol

A = {"fa", "ql", "qr", "hl", "hr", "pl", "pr"}
B = {f"b{letter}" for letter in "abcdefghijk"}


def named(people, poses, date="940128"):
    return [f"{person:05}{pose}010_{date}.tif" for person in people for pose in sorted(poses)]


NAMES = np.random.default_rng(0).permutation(
    named(range(103), A | {"fb", "ra"}) + named(range(1000, 1200), B)
)


def split(name, names=NAMES, **options):
    protocol, names = FeretProtocol(name, **options), np.array(names)
    splits = [(names[train], names[test]) for train, test in protocol.split(names)]
    assert len(splits) == protocol.get_n_splits()
    assert not any(set(train) & set(test) for train, test in splits)
    return splits


def poses(names):
    return {name[5:7] for name in names}


def people(names):
    return {name[:5] for name in names}


@pytest.mark.parametrize(
    ("name", "n_train", "n_test", "test_poses"),
    [
        ("A2", 100, 600, A - {"fa"}),
        ("A3", 100, 400, {"ql", "qr", "hl", "hr"}),
        ("A4", 100, 200, {"hl", "hr"}),
        ("A5", 100, 200, {"ql", "qr"}),
        ("B1", 200, 2000, B - {"ba"}),
        ("B3", 200, 1600, B - {"ba", "bj", "bk"}),
    ],
)
def test_frontal_training(name, n_train, n_test, test_poses):
    [(train, test)] = split(name)
    assert (len(people(train)), len(train), len(test)) == (n_train, n_train, n_test)
    assert poses(train) == {"fa" if name < "B" else "ba"}
    assert poses(test) == test_poses
    assert people(train) == people(test)


def test_a1_trains_on_each_pose_in_turn():
    splits = split("A1")
    assert [(len(train), len(test)) for train, test in splits] == [(100, 600)] * 7
    assert sorted(pose for train, _ in splits for pose in poses(train)) == sorted(A)


def test_b2_draws_three_of_eleven():
    splits = split("B2")
    assert len({tuple(train) for train, _ in splits}) == 10
    for train, test in splits:
        assert np.unique([name[:5] for name in train], return_counts=True)[1].tolist() == [3] * 200
        assert len(test) == 1600


def test_number_of_people():
    [(train, test)] = split("B3", n_people=20)
    assert people(train) == people(test) == {f"{person:05}" for person in range(1000, 1020)}


def test_complete_people_and_complete_sittings_come_first():
    names = named([1], {"fa", "ql", "qr"}) + named([2, 3], A) + named([2], {"fa"}, "930831")
    [(train, _)] = split("A5", names + named([3], A, "960521"), n_people=2)
    assert train.tolist() == named([2, 3], {"fa"})


def test_says_what_is_missing():
    with pytest.raises(ValueError, match=r"2 of the 3 people.*pl is missing for 1.*n_people=2"):
        split("A2", named([1, 2], A) + named([3], A - {"pl"}))
    with pytest.raises(ValueError, match="ba is missing for 2"):
        split("B1", named([1, 2], A))


@pytest.mark.parametrize(
    ("X", "message"),
    [
        (np.zeros((4, 8, 8)), "groups=faces.filenames"),
        (["ann.jpg"], "Row 0, 'ann.jpg'"),
        (named([1, 1], {"fa"}), "more than once"),
    ],
)
def test_bad_names(X, message):
    with pytest.raises(ValueError, match=message):
        next(FeretProtocol("A1").split(X))


@pytest.mark.parametrize("routing", [False, True])
def test_in_a_search(routing):
    names = named([1, 2], A)
    search = GridSearchCV(
        DummyClassifier(), {"strategy": ["prior"]}, cv=FeretProtocol("A1", n_people=2)
    )
    with config_context(enable_metadata_routing=routing):
        search.fit(np.zeros((14, 1)), [name[:5] for name in names], groups=names)
    assert (search.n_splits_, search.best_score_) == (7, 0.5)


@pytest.fixture
def lists(tmp_path):
    (tmp_path / "feret_gallery.srt").write_text("00001fa010_940128.sfi\n00002fa010_940128.sfi\n")
    return tmp_path


@pytest.mark.parametrize(
    "text",
    [
        "00001fb010_940128.sfi \t00001ql010_940128.sfi \n",
        "\ufeff00001FB010_940128.TIF\r\n\r\n00001ql010_940128\r\n",
        '00001,"data\\00001fb010_940128.tif.bz2"\n00001 a/00001ql010_940128.pgm',
    ],
)
def test_list_files(lists, text):
    (lists / "fafc.srt").write_text(text, encoding="utf-8")
    for given in (lists, (lists / "feret_gallery.srt", lists / "fafc.srt")):
        [(train, test)] = split("fc", lists=given)
        assert sorted(train) == named([1, 2], {"fa"})
        assert sorted(test) == named([1], {"fb", "ql"})


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "lists no pictures"),
        ("\n00001fb01_940128.sfi", "Line 2 of"),
        ("00001fa010_940128.sfi", "both list 00001fa010_940128"),
        ("00001fb010_940128 00001fb010_950101", "1 of the 2 pictures.*00001fb010_950101"),
    ],
)
def test_bad_list_files(lists, text, message):
    (lists / "dup1.srt").write_text(text)
    with pytest.raises(ValueError, match=message):
        split("dup1", lists=lists)


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("C1", {}, "name must be"),
        ("A1", {"n_people": 0}, "n_people"),
        ("A1", {"lists": "."}, "no lists"),
        ("fafb", {}, "lists must be"),
        ("fafb", {"lists": ".", "n_people": 5}, "no n_people"),
    ],
)
def test_wrong_parameters(name, options, message):
    with pytest.raises(ValueError, match=message):
        FeretProtocol(name, **options)


def test_real_lists(shared):
    folder = shared / "data/feret_names"
    names = sorted({word for path in folder.glob("*.srt") for word in path.read_text().split()})
    for name, n_probes in {"fafb": 1195, "fc": 194, "dup1": 722, "dup2": 234}.items():
        [(train, test)] = split(name, names, lists=folder)
        assert (len(train), len(test)) == (1196, n_probes)


def test_real_colour_names(shared):
    names = (shared / "data/feret_names/color_names.txt").read_text().split()
    [(train, test)] = split("A2", names)
    assert (len(train), len(test)) == (100, 600)
    assert {name[:18] for name in train} == {name[:18] for name in test}  # One sitting each.
