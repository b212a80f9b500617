"""What the name of a FERET file says about its picture."""

import re
from pathlib import PureWindowsPath
from typing import NamedTuple

import numpy as np

from skfacesel.image._decode import PathLike

_GREY = re.compile(r"(?P<person>\d{5})(?P<pose>[a-z]{2})\d{3}[a-z]?_(?P<date>\d{6})")
_COLOUR = re.compile(r"(?P<person>\d{5})_(?P<date>\d{6})_(?P<pose>[a-z]{2})(_[a-z])?")
NAME_EXAMPLES = "00001fa010_930831.tif or 00001_930831_fa_a.ppm"


class FeretName(NamedTuple):
    """The parts of a name; ``stem`` identifies the picture, whatever its folder and format."""

    person: str
    date: np.datetime64
    pose: str
    stem: str


def parse_name(path: PathLike) -> FeretName | None:
    """Read a name of the grey or the colour release, or return None for any other."""
    # Windows paths split at both kinds of slash, and list files come from any system.
    stem = PureWindowsPath(path).name.partition(".")[0].lower()
    if not (match := _GREY.fullmatch(stem) or _COLOUR.fullmatch(stem)):
        return None
    digits = match["date"]
    try:
        date = np.datetime64(f"19{digits[:2]}-{digits[2:4]}-{digits[4:]}")
    except ValueError:
        raise ValueError(f"The FERET name '{path}' has the impossible date {digits}.") from None
    return FeretName(match["person"], date, match["pose"], stem)


def index_by_stem(names: list[FeretName]) -> dict[str, int]:
    """Map each picture to its row; a picture held twice could be both trained and tested on."""
    rows: dict[str, int] = {}
    for row, name in enumerate(names):
        if rows.setdefault(name.stem, row) != row:
            raise ValueError(
                f"The picture {name.stem} is present more than once, perhaps in several sizes or "
                "formats. Choose one with load_feret's pattern, such as '*/images/*.bz2'."
            )
    return rows
