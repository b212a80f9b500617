"""Load a folder of labelled photographs."""

import re
import reprlib
import warnings
from collections.abc import Callable, Sequence
from fnmatch import fnmatchcase
from numbers import Integral
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.utils import Bunch

from skfacesel._validation import ParameterError, is_missing
from skfacesel.datasets._pictures import Reader, has_picture_ending
from skfacesel.datasets._walk import composed, list_files
from skfacesel.image._decode import PathLike

Pattern = str | re.Pattern[str] | None
Label = str | re.Pattern[str] | Callable[[Path], Any] | None

_LEFT_OUT = "left out by pattern"
_SPLIT_NAME = re.compile(
    r"(.+[ _-])?(train(ing)?|test(ing)?|val|valid(ation)?|eval(uation)?|holdout|gallery|probes?)"
    r"[ _-]?(set|data|images|faces|split|\d*)",
    re.IGNORECASE,
)


def load_faces(
    folder: PathLike,
    *,
    pattern: Pattern = None,
    label: Label = None,
    raw_shape: tuple[int, int] | Sequence[tuple[int, int]] | None = None,
    max_side: int | None = None,
    decode: bool = True,
    max_bytes: float | None = 4e9,
    n_jobs: int | None = None,
) -> Bunch:
    r"""Load the pictures below a folder that has one sub-folder for each person.

    Pictures are known by their content, and come in natural order (``s2`` before ``s10``).
    Every other file is listed in ``skipped``. A picture that cannot be read is an error.

    Parameters
    ----------
    folder : str or path-like
        Searched to any depth, following links.
    pattern : str or compiled regular expression, default=None
        Load only the files whose name, or path within ``folder``, matches. A string is a shell
        pattern such as ``"*.pgm"``, in which case does not matter.
    label : str or callable, default=None
        Where the folders do not name the people: a regular expression to search for in each
        file's name, whose first group (or whole match) is the label, or a function from the
        file's :class:`~pathlib.Path` to its label. With None the label is the name of the
        top sub-folder, or of ``folder`` if it is flat.
    raw_shape : (height, width) or a list of such pairs, default=None
        Read files of exactly ``height * width`` bytes as 8-bit pixels without a header.
    max_side : int, default=None
        Shrink larger pictures until their longer side has this many pixels.
    decode : bool, default=True
        With False, ``images`` holds paths, which the image transformers read as needed.
    max_bytes : float or None, default=4e9
        Refuse, before decoding anything, pictures that would need more memory at 4 bytes a pixel.
    n_jobs : int, default=None
        Number of threads that decode. It pays for large pictures.

    Returns
    -------
    faces : :class:`~sklearn.utils.Bunch`
        images : ndarray of shape (n, height, width)
            As from :func:`load_image`. With mixed sizes, an object array of shape (n,).
        target : ndarray of shape (n,)
            The labels.
        filenames : ndarray of shape (n,)
            Absolute paths.
        skipped : dict
            The reason for each path that was not loaded.

    Examples
    --------
    >>> from importlib.resources import files
    >>> from skfacesel.datasets import load_faces
    >>> pictures = load_faces(files("sklearn.datasets.images"), label=r"(\w+)\.jpg")
    >>> pictures.images.shape
    (2, 427, 640)
    >>> pictures.target.tolist()
    ['china', 'flower']
    """
    reader = Reader(max_side, decode, max_bytes, n_jobs)
    raw_shapes = _check_raw_shapes(raw_shape, decode)
    root, paths, skipped = choose_files(folder, pattern)
    skipped |= {path: "set aside by its ending" for path in paths if _is_set_aside(path.name)}
    pictures, others = reader.survey([path for path in paths if path not in skipped], raw_shapes)
    skipped |= others
    require_pictures(pictures, root, skipped)
    if label is None:
        labels = _label_by_folder(root, [picture.path for picture in pictures], skipped)
    else:
        labels = {picture.path: _label_by_rule(label, picture.path) for picture in pictures}
    return Bunch(
        images=reader.read([picture for picture in pictures if picture.path in labels]),
        target=np.array(list(labels.values())),
        filenames=np.array([str(path) for path in labels]),
        skipped=as_report(skipped),
    )


def choose_files(folder: PathLike, pattern: Pattern) -> tuple[Path, list[Path], dict[Path, str]]:
    """Return the absolute folder, its files that match, and why other entries are skipped."""
    if not isinstance(pattern, str | re.Pattern | None):
        raise ParameterError(f"pattern must be a str or a compiled expression; got {pattern!r}.")
    root = Path(folder).expanduser().absolute()
    paths, skipped = list_files(root)
    if pattern is not None:
        skipped |= {path: _LEFT_OUT for path in paths if not _matches(pattern, path, root)}
    return root, [path for path in paths if path not in skipped], skipped


def require_pictures(pictures: Sequence[Any], root: Path, skipped: dict[Path, str]) -> None:
    """Refuse a folder that gives nothing, and say what became of its files."""
    if pictures:
        return
    reasons = list(skipped.values())
    counts = "; ".join(f"{reasons.count(reason)} {reason}" for reason in sorted(set(reasons)))
    advice = (
        "A string pattern is a shell pattern, such as '*.pgm'; compile a regular expression."
        if _LEFT_OUT in reasons
        else "Files of pixels without a header need load_faces and raw_shape."
    )
    details = f"Skipped: {counts}. {advice}" if skipped else "It holds no files."
    raise ValueError(f"No pictures to load in '{root}'. {details}")


def as_report(skipped: dict[Path, str]) -> dict[str, str]:
    """Give the skipped entries as plain text, in a fixed order."""
    return dict(sorted((str(path), reason) for path, reason in skipped.items()))


def _matches(pattern: str | re.Pattern[str], path: Path, root: Path) -> bool:
    texts = [composed(path.name), composed(path.relative_to(root).as_posix())]
    if isinstance(pattern, str):
        return any(fnmatchcase(text.lower(), composed(pattern).lower()) for text in texts)
    return any(map(pattern.search, texts))


def _is_set_aside(name: str) -> bool:
    """Tell ``a.jpg.bak`` and ``a.jpg~`` from ``a.jpg`` and from a converted ``a.jpg.png``."""
    cuts = (ending.start() for ending in re.finditer(r"[.~]", name))
    return not has_picture_ending(name) and any(has_picture_ending(name[:cut]) for cut in cuts)


def _check_raw_shapes(raw_shape: Any, decode: bool) -> list[tuple[int, int]]:
    if raw_shape is None:
        return []
    if not decode:
        raise ValueError("raw_shape needs decode=True, since a path does not carry its shape.")
    shapes = np.atleast_2d(np.array(raw_shape, dtype=object))
    if shapes.shape[1:] != (2,) or not all(
        isinstance(n, Integral) and int(n) > 0 for n in shapes.flat
    ):
        raise ParameterError(
            f"raw_shape must be (height, width) or a list of such pairs; got {raw_shape!r}."
        )
    return [(int(height), int(width)) for height, width in shapes]


def _label_by_rule(label: Label, path: Path) -> Any:
    if callable(label):
        found = label(path)
    elif isinstance(label, str | re.Pattern):
        try:
            match = re.search(label, composed(path.name))
        except re.error as error:
            raise ParameterError(f"label={label!r} is no regular expression: {error}.") from None
        found = match and match[1 if match.re.groups else 0]
    else:
        raise ParameterError(f"label must be a regular expression or a callable; got {label!r}.")
    if is_missing(found) or found == "":
        raise ValueError(f"label={label!r} finds no label for '{path}'; pattern can leave it out.")
    return found


def _label_by_folder(root: Path, paths: list[Path], skipped: dict[Path, str]) -> dict[Path, str]:
    """Label by top sub-folder; add to ``skipped`` what belongs to nobody or gives nothing."""
    depth = len(root.parts)
    places = {path: path.parts[depth:-1] for path in paths}
    labels = {path: composed(place[0]) for path, place in places.items() if place}
    gaps = {}
    if labels:
        _check_layout(root, list(places.values()))
        gaps = {path: "picture outside the people's folders" for path in paths if not places[path]}
    explained = {place[0] for place in places.values() if place}
    explained |= {path.parts[depth] for path, reason in skipped.items() if reason == _LEFT_OUT}
    for path in sorted(root.iterdir()):
        if path.name not in explained and path not in skipped and path.is_dir():
            gaps[path] = "folder without pictures"
    if gaps:
        some = "; ".join(f"'{path.name}' ({gaps[path]})" for path in list(gaps)[:3])
        warnings.warn(f"Skipped {len(gaps)} in '{root}', such as {some}.", stacklevel=3)
    skipped |= gaps
    return labels or dict.fromkeys(paths, composed(root.resolve().name))


def _check_layout(root: Path, places: list[tuple[str, ...]]) -> None:
    """Refuse to take for people ``train`` and ``test``, an archive's top, or a stray folder."""
    tops = sorted({place[0] for place in places if place})
    splits = [top for top in tops if _SPLIT_NAME.fullmatch(top)]
    wrapped = len(tops) == 1 and len({place[1] for place in places if place[1:]}) > 1
    mostly_flat = 2 * places.count(()) > len(places)
    if len(splits) > 1 or wrapped or mostly_flat:
        suspects = splits if len(splits) > 1 else tops
        raise ValueError(
            f"The folders {reprlib.repr(suspects)} in '{root}' do not look like people"
            f"{', since most pictures lie beside them' if mostly_flat else ''}. Load one of them, "
            "or say who is who with label, for example label=lambda path: path.parent.name."
        )
