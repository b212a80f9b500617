"""Load a folder of labelled photographs."""

import os
import re
from collections.abc import Callable
from pathlib import Path

import numpy as np
from PIL import Image, UnidentifiedImageError
from sklearn.utils import Bunch

from skfacesel.image._decode import load_image


def _natural(path: Path) -> list[str | int]:
    return [int(part) if part.isdigit() else part for part in re.split(r"(\d+)", path.as_posix())]


def load_faces(
    folder: str | os.PathLike[str],
    *,
    pattern: str | None = None,
    label: str | Callable[[Path], str] | None = None,
    raw_shape: tuple[int, int] | None = None,
) -> Bunch:
    """Load the pictures in a folder, with one sub-folder per person."""
    images, target, filenames = [], [], []
    for path in sorted(Path(folder).rglob("*"), key=_natural):
        relative = path.relative_to(folder)
        further = len(path.suffixes) > 1 and path.suffixes[-2] in Image.registered_extensions()
        if path.is_dir() or further or (pattern and not relative.match(pattern)):
            continue
        try:
            images.append(load_image(path))
        except UnidentifiedImageError:
            if raw_shape is None or path.stat().st_size != np.prod(raw_shape):
                continue
            images.append(np.fromfile(path, np.uint8).reshape(raw_shape) / np.float32(255))
        if isinstance(label, str):
            target.append(re.findall(label, path.name)[0])
        else:
            target.append(label(path) if label else relative.parts[0])
        filenames.append(str(path))
    same = len({image.shape for image in images}) == 1
    stacked = np.stack(images) if same else np.fromiter(images, dtype=object)
    return Bunch(images=stacked, target=np.array(target), filenames=np.array(filenames))
