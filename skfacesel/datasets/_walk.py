"""List a folder's files in the same order on every system."""

import os
import re
import unicodedata
from collections import deque
from pathlib import Path

_SYSTEM_NAMES = frozenset(
    {
        "$recycle.bin",
        "@eadir",
        "__macosx",
        "__pycache__",
        "desktop.ini",
        "ehthumbs.db",
        "lost+found",
        "system volume information",
        "thumbs.db",
    }
)
_NUMBER = re.compile(r"(\d+)")


def composed(text: str) -> str:
    """Spell accents one way; macOS stores them apart from their letters."""
    return unicodedata.normalize("NFC", text)


def _natural_key(name: str) -> tuple[list[str | int], str]:
    pieces = _NUMBER.split(composed(name).casefold())
    return [int(piece) if odd % 2 else piece for odd, piece in enumerate(pieces)], name


def list_files(root: Path) -> tuple[list[Path], dict[Path, str]]:
    """Return the visible files below ``root`` in natural order, and why other entries are not.

    Links are followed, but each folder is entered once, and by its own name if it has one.
    """
    files: list[Path] = []
    skipped: dict[Path, str] = {}
    entered = {os.path.realpath(folder) for folder in root.resolve().parents}
    pending = deque([root])
    while pending:
        folder = pending.popleft()
        if (real := os.path.realpath(folder)) in entered:
            skipped[folder] = "link to a folder that is read already, or that holds this one"
            continue
        entered.add(real)
        for entry in sorted(os.scandir(folder), key=lambda entry: entry.name):
            path = folder / entry.name
            if entry.name.startswith(".") or entry.name.casefold() in _SYSTEM_NAMES:
                skipped[path] = "hidden or system entry"
            elif entry.is_symlink():
                (pending if path.is_dir() else files).append(path)
            elif entry.is_dir():
                pending.appendleft(path)
            else:
                files.append(path)
    depth = len(root.parts)
    return sorted(files, key=lambda path: [*map(_natural_key, path.parts[depth:])]), skipped
