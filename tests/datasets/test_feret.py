import bz2

import numpy as np
import pytest
from numpy.testing import assert_allclose
from PIL import Image
from sklearn.model_selection import cross_val_score
from sklearn.neighbors import KNeighborsClassifier

from skfacesel.datasets import load_feret, make_faces
from skfacesel.model_selection import FeretProtocol


def save(root, names, images):
    for name, pixels in zip(names, images, strict=True):
        path = root / name.removesuffix(".bz2")
        path.parent.mkdir(exist_ok=True)
        Image.fromarray(np.rint(pixels * 255).astype(np.uint8)).save(path)
        if name.endswith(".bz2"):
            (root / name).write_bytes(bz2.compress(path.read_bytes()))
            path.unlink()


def test_both_naming_schemes(tmp_path):
    names = [
        "00001fa010_930831.tif",
        "00002FB011D_931230.TIF",
        "01013bk010_960521.tif.bz2",
        "dvd1/00003_941121_hl.ppm",
        "dvd1/00003_941121_qr_a.ppm.bz2",
    ]
    images = make_faces(5, 1, size=16).images
    save(tmp_path, names, images)
    save(tmp_path, ["logo.png"], images[:1])
    (tmp_path / "dvd1/00003_941121_hl.txt").write_text("pose=hl")
    faces = load_feret(tmp_path)
    assert_allclose(faces.images, images, atol=0.002)
    assert faces.target.tolist() == ["00001", "00002", "01013", "00003", "00003"]
    assert faces.pose.tolist() == ["fa", "fb", "bk", "hl", "qr"]
    assert faces.date[:3].astype(str).tolist() == ["1993-08-31", "1993-12-30", "1996-05-21"]
    assert len(faces.skipped) == 2


def test_thumbnails_do_not_double_the_pictures(tmp_path):
    names = ["images/00001_930831_fa.ppm.bz2", "thumbnails/00001_930831_fa.ppm.bz2"]
    save(tmp_path, names, np.zeros((2, 4, 4)))
    with pytest.raises(ValueError, match="00001_930831_fa is present more than once"):
        load_feret(tmp_path)
    assert len(load_feret(tmp_path, pattern="images/*").images) == 1


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("ann.jpg", "1 not named like"),
        ("00001_930831_fa.ppm.bz2", r"Cannot read image .*fa\.ppm\.bz2"),
        ("00001_931341_fa.ppm", "impossible date"),
    ],
)
def test_errors(tmp_path, name, message):
    (tmp_path / name).write_bytes(b"damaged")
    with pytest.raises(ValueError, match=message):
        load_feret(tmp_path)


def test_from_folder_to_score(tmp_path):
    names = [f"0000{n}_930831_{pose}.ppm" for n in range(3) for pose in ("fa", "ql", "qr")]
    save(tmp_path, names, make_faces(3, 3, size=24, variation=0).images)
    faces = load_feret(tmp_path)
    scores = cross_val_score(
        KNeighborsClassifier(1),
        faces.images.reshape(9, -1),
        faces.target,
        groups=faces.filenames,
        cv=FeretProtocol("A5", n_people=3),
    )
    assert scores.tolist() == [1]
