"""Speed and memory of reading pictures, beside a plain Pillow loop and scikit-image."""

import subprocess
import sys
import tempfile
from contextlib import suppress
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps
from skimage.color import rgb2gray
from skimage.io import imread
from skimage.util import img_as_float32

from skfacesel.datasets import load_faces, make_faces
from skfacesel.image._input import as_images
from tests.benchmarks.harness import print_table, race, require_shared, timed

# Linux only. Pillow's memory is invisible to tracemalloc, so ask the system.
MEMORY_PROBE = """
import re, sys
from skfacesel.datasets import load_image
def kibibytes(field):
    return int(re.search(field + r":\\s+(\\d+)", open("/proc/self/status").read())[1])
before = kibibytes("VmRSS")
load_image(sys.argv[1], max_side=int(sys.argv[2]) or None)
print(round((kibibytes("VmHWM") - before) * 1024 / 1e6))
"""


def pillow_loop(folder, pattern, max_side=None):
    images = []
    for path in sorted(folder.glob(pattern)):
        with Image.open(path) as image:
            if max_side:
                image.thumbnail((max_side, max_side), Image.Resampling.BILINEAR, reducing_gap=1)
            ImageOps.exif_transpose(image, in_place=True)
            images.append(np.asarray(image.convert("L")))
    return np.stack(images) / np.float32(255)


def skimage_loop(folder, pattern):
    return np.stack([img_as_float32(imread(p, as_gray=True)) for p in sorted(folder.glob(pattern))])


def folder_row(title, folder, pattern, max_side=None):
    contenders = {
        "one": partial(load_faces, folder, max_side=max_side),
        "two": partial(load_faces, folder, max_side=max_side, n_jobs=2),
        "pillow": partial(pillow_loop, folder, pattern, max_side),
    }
    if max_side is None:
        contenders["skimage"] = partial(skimage_loop, folder, pattern)
    count = len(list(folder.glob(pattern)))
    times = [f"{1000 * seconds / count:.2f}" for seconds in race(contenders, rounds=3).values()]
    return [title, *times, *[""] * (4 - len(times))]


def write_phone_photographs(folder, source, count):
    (folder / "ann").mkdir(parents=True)
    exif = Image.Exif()
    exif[0x0112] = 6
    with Image.open(source) as image:
        image.resize((4000, 3000)).save(folder / "ann/0.jpg", quality=92, exif=exif)
    for number in range(1, count):
        (folder / f"ann/{number}.jpg").hardlink_to(folder / "ann/0.jpg")
    return folder


def refuse(folder):
    with suppress(ValueError):
        load_faces(folder)
        sys.exit("The folder was not refused.")


def other_rows(data, photographs, many):
    for max_side in (0, 400):
        command = [sys.executable, "-c", MEMORY_PROBE, photographs / "ann/0.jpg", str(max_side)]
        megabytes = subprocess.check_output(command, text=True).strip()
        yield f"Memory for one 12-megapixel JPEG, `max_side={max_side or None}`", f"{megabytes} MB"
    yield "Refusing 2,000 such photographs", f"{timed(partial(refuse, many))[1]:.2f} s"
    for title, call in {
        "PubFig83, 6,640 JPEGs": partial(load_faces, data / "pubfig83"),
        "The same with `decode=False`": partial(load_faces, data / "pubfig83", decode=False),
        "`make_faces()`, 100 pictures": make_faces,
    }.items():
        yield title, f"{timed(call)[1]:.2f} s"
    colour = np.random.default_rng(0).integers(0, 256, (1000, 160, 160, 3), dtype=np.uint8)
    seconds = race(
        {
            "1,000 RGB arrays of 160 x 160 to grey": lambda: as_images(colour).stack(),
            "The same by scikit-image's `rgb2gray`": lambda: rgb2gray(img_as_float32(colour)),
        }
    )
    yield from ((title, f"{time:.3f} s") for title, time in seconds.items())


def main():
    data = require_shared() / "data"
    source = data / "image_formats/exif/Portrait_6.jpg"
    with tempfile.TemporaryDirectory() as scratch:
        photographs = write_phone_photographs(Path(scratch, "few"), source, 4)
        many = write_phone_photographs(Path(scratch, "many"), source, 2000)
        cases = [
            ("ORL, PGM of 92 x 112", data / "orl", "*/*.pgm"),
            ("PubFig05, JPEG of 160 x 160", data / "pubfig05", "*/*.jpg"),
            ("JPEG of 12 megapixels", photographs, "*/*.jpg"),
            ("The same, shrunk to 400", photographs, "*/*.jpg", 400),
        ]
        print_table(
            ["ms a picture", "`load_faces`", "`n_jobs=2`", "Pillow loop", "scikit-image"],
            (folder_row(*case) for case in cases),
        )
        print()
        print_table(["Task", "Measured"], other_rows(data, photographs, many))


if __name__ == "__main__":
    main()
