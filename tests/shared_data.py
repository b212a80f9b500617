"""Where tests and benchmarks find the real data, which the project may not redistribute."""

import os
from pathlib import Path

MISSING = "needs real data: set SKFACESEL_SHARED to the folder that holds data/ and reference/"


def shared_folder():
    folder = os.environ.get("SKFACESEL_SHARED")
    return Path(folder).resolve() if folder else None
