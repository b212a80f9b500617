"""The partitions of the FERET database."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray
from sklearn.model_selection import BaseCrossValidator
from sklearn.utils import check_consistent_length

from skfacesel._validation import ParameterError, check_number, check_option
from skfacesel.datasets._feret_names import NAME_EXAMPLES, FeretName, index_by_stem, parse_name
from skfacesel.image._decode import PathLike
from skfacesel.model_selection._per_class import PerClassSplit, Split

_A_POSES = ("fa", "ql", "qr", "hl", "hr", "pl", "pr")
_B_POSES = ("ba", "bb", "bc", "bd", "be", "bf", "bg", "bh", "bi", "bj", "bk")
# The poses that each protocol uses, the frontal one first.
_POSES = {
    "A1": _A_POSES,
    "A2": _A_POSES,
    "A3": ("fa", "ql", "qr", "hl", "hr"),
    "A4": ("fa", "hl", "hr"),
    "A5": ("fa", "ql", "qr"),
    "B1": _B_POSES,
    "B2": _B_POSES,
    "B3": _B_POSES[:9],
}
_N_SPLITS = {"A1": 7, "B2": 10}
_GALLERY_FILE = "feret_gallery.srt"
_PROBE_FILES = {"fafb": "fafb.srt", "fc": "fafc.srt", "dup1": "dup1.srt", "dup2": "dup2.srt"}


class FeretProtocol(BaseCrossValidator):
    """Split FERET as Singh, Mittal and Walia (2014) do, or into its gallery and probes.

    The splits are read from the file names. Pass those as ``groups``, unless ``X`` holds paths.

    Parameters
    ----------
    name : str
        ========================  ===================  ===========================  ======
        Name                      Training             Testing                      Splits
        ========================  ===================  ===========================  ======
        A1                        each pose in turn    the other six of A2's poses  7
        A2                        fa                   ql, qr, hl, hr, pl, pr       1
        A3                        fa                   ql, qr, hl, hr               1
        A4                        fa                   hl, hr                       1
        A5                        fa                   ql, qr                       1
        B1                        ba                   bb to bk                     1
        B2                        three of ba to bk    the other eight              10
        B3                        ba                   bb to bi                     1
        fafb, fc, dup1, dup2      the gallery list     that probe list              1
        ========================  ===================  ===========================  ======

    n_people : int, default=None
        People in an A or B protocol; by default 100 for A and 200 for B. Those with every pose
        of the series come first, in order of their numbers.
    lists : path-like or (path-like, path-like), default=None
        For a probe set: the gallery's and the probes' list files, or a folder that holds
        ``feret_gallery.srt`` and ``fafb.srt``, ``fafc.srt``, ``dup1.srt`` or ``dup2.srt``.
    random_state : int, RandomState instance or None, default=0
        Decides the splits of B2.

    Examples
    --------
    >>> from skfacesel.model_selection import FeretProtocol
    >>> paths = [f"0000{n}_930831_{pose}.ppm" for n in (1, 2) for pose in ("fa", "fb", "ql", "qr")]
    >>> for train, test in FeretProtocol("A5", n_people=2).split(paths):
    ...     print(train, test)
    [0 4] [2 3 6 7]
    """

    __metadata_request__split: ClassVar = {"groups": True}

    def __init__(
        self,
        name: str,
        *,
        n_people: int | None = None,
        lists: PathLike | tuple[PathLike, PathLike] | None = None,
        random_state: int | np.random.RandomState | None = 0,
    ) -> None:
        check_option("name", name, [*_POSES, *_PROBE_FILES])
        check_number("n_people", n_people, integer=True, at_least=2, also=[None])
        if name in _POSES and lists is not None:
            raise ParameterError(f"Protocol {name} is defined by poses, and takes no lists.")
        if name in _PROBE_FILES:
            _list_files(name, lists)
            if n_people is not None:
                raise ParameterError(f"Protocol {name} is defined by lists, and takes no n_people.")
        self.name = name
        self.n_people = n_people
        self.lists = lists
        self.random_state = random_state

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        """Return the number of splits; the arguments are ignored."""
        return _N_SPLITS.get(self.name, 1)

    def split(self, X: Any, y: Any = None, groups: Any = None) -> Iterator[Split]:
        """Yield the training and test indices of each split, both ascending.

        Parameters
        ----------
        X : sequence of length n_samples
            Images, features or paths.
        y : object
            Ignored.
        groups : sequence of str or path-like, default=None
            Each row's file name. With None, ``X`` must hold them.

        Yields
        ------
        train, test : ndarray of int
            Row indices.
        """
        check_consistent_length(X, groups)
        names = _parse_rows(X if groups is None else groups)
        rows = index_by_stem(names)
        if self.name in _PROBE_FILES:
            yield _split_by_lists(*_list_files(self.name, self.lists), rows)
            return
        table = _pose_table(self.name, self.n_people, names)
        if self.name == "B2":
            splitter = PerClassSplit(
                3, n_splits=self.get_n_splits(), random_state=self.random_state
            )
            people = np.indices(table.shape)[0].ravel()
            for train, test in splitter.split(people, people):
                yield np.sort(table.flat[train]), np.sort(table.flat[test])
        else:
            for pose in range(self.get_n_splits()):
                yield np.sort(table[:, pose]), np.sort(np.delete(table, pose, axis=1), axis=None)


def _parse_rows(paths: Any) -> list[FeretName]:
    names = []
    for row, path in enumerate(np.asarray(paths).flat):
        if not isinstance(path, str | os.PathLike):
            raise ValueError("FeretProtocol needs the file names: pass groups=faces.filenames.")
        if (name := parse_name(path)) is None:
            raise ValueError(f"Row {row}, '{path}', is not named like {NAME_EXAMPLES}.")
        names.append(name)
    return names


def _pose_table(protocol: str, n_people: int | None, names: list[FeretName]) -> NDArray[np.intp]:
    """Return the row of each chosen person (down) in each of the protocol's poses (across)."""
    poses = _POSES[protocol]
    series, usual_count = (_A_POSES, 100) if protocol.startswith("A") else (_B_POSES, 200)
    n_people = n_people or usual_count
    rows = _one_row_per_pose(names, series)
    able = [person for person in rows if rows[person].keys() >= set(poses)]
    if len(able) < n_people:
        lacking = {pose: sum(pose not in held for held in rows.values()) for pose in poses}
        gaps = ", ".join(f"{pose} is missing for {n}" for pose, n in lacking.items() if n)
        raise ValueError(
            f"Protocol {protocol} needs {n_people} people with the poses {', '.join(poses)}; "
            f"{len(able)} of the {len(rows)} people have them all{gaps and f' ({gaps})'}."
            + (f" Pass n_people={len(able)} to use those." if len(able) > 1 else "")
        )
    # With complete people first, the protocols of a series are run on the same people.
    able.sort(key=lambda person: (len(rows[person]) < len(series), person))
    return np.array([[rows[person][pose] for pose in poses] for person in able[:n_people]])


def _one_row_per_pose(names: list[FeretName], poses: tuple[str, ...]) -> dict[str, dict[str, int]]:
    """Choose among a person's sittings the one with most poses, then the earliest."""
    taken = {(name.person, name.date, name.pose) for name in names if name.pose in poses}
    n_poses = Counter((person, date) for person, date, _ in taken)
    rows: dict[str, dict[str, int]] = defaultdict(dict)
    for row, name in sorted(
        enumerate(names), key=lambda item: (-n_poses[item[1].person, item[1].date], item[1])
    ):
        held = rows[name.person]
        if name.pose in poses:
            held.setdefault(name.pose, row)
    return rows


def _list_files(protocol: str, lists: Any) -> tuple[Path, Path]:
    if isinstance(lists, str | os.PathLike):
        return Path(lists, _GALLERY_FILE), Path(lists, _PROBE_FILES[protocol])
    if isinstance(lists, tuple | list) and len(lists) == 2:
        return Path(lists[0]), Path(lists[1])
    raise ParameterError(
        f"Protocol {protocol} cannot be derived from names: lists must be a folder with "
        f"{_GALLERY_FILE} and {_PROBE_FILES[protocol]}, or a pair of list files; got {lists!r}."
    )


def _split_by_lists(gallery: Path, probes: Path, rows: dict[str, int]) -> Split:
    train, test = _read_list(gallery), _read_list(probes)
    if shared := train & test:
        raise ValueError(f"'{gallery}' and '{probes}' both list {min(shared)}.")
    return _rows_of(train, rows, gallery), _rows_of(test, rows, probes)


def _rows_of(stems: set[str], rows: dict[str, int], source: Path) -> NDArray[np.intp]:
    if missing := sorted(stems - rows.keys()):
        raise ValueError(
            f"{len(missing):,} of the {len(stems):,} pictures in '{source}' are missing from the "
            f"data, such as {', '.join(missing[:3])}."
        )
    return np.sort([rows[stem] for stem in stems])


def _read_list(path: Path) -> set[str]:
    """Return the stems in a list file, which may also hold people's numbers."""
    stems = set()
    lines = path.read_text(encoding="utf-8-sig", errors="replace").splitlines()
    for number, line in enumerate(lines, start=1):
        for word in re.findall(r"""[^\s,;"']+""", line):
            if name := parse_name(word):
                stems.add(name.stem)
            elif not word.isdigit():
                raise ValueError(
                    f"Line {number} of '{path}' has {word[:60]!r}, but must be UTF-8 text with "
                    f"names like {NAME_EXAMPLES}."
                )
    if not stems:
        raise ValueError(f"'{path}' lists no pictures.")
    return stems
