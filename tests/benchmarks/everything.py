"""Time every public estimator, function and display at three sizes, on one thread.

Each is measured at a small, a usual and ten times the usual size, with its peak memory, and beside
its peer where it has one. The inputs are synthetic.
"""

import argparse
import pkgutil
import subprocess
import sys
from functools import cache
from importlib import import_module
from typing import NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

import skfacesel
from tests.benchmarks.everything_cases import CASES
from tests.benchmarks.harness import blas_kernel, peak_megabytes, print_table, race, timed

QUICK_SECONDS = 0.2
PEER_SECONDS = 0.3
IMPORTS = [
    "import sklearn",
    "import skfacesel",
    "from sklearn import feature_selection, pipeline, preprocessing, svm",
    "from skfacesel import *",
    "from skfacesel import datasets, image, model_selection, plotting",
]
IMPORT_PROBE = """
import sys, time
for statement in sys.argv[1:]:
    start = time.perf_counter()
    exec(statement)
    print(time.perf_counter() - start)
"""


class Figures(NamedTuple):
    seconds: float
    megabytes: float
    peer_seconds: float | None


def public_names():
    """Everything in an `__all__` that can be called, except exceptions."""
    inner = [found.name for found in pkgutil.iter_modules(skfacesel.__path__) if found.ispkg]
    packages = [skfacesel, *(import_module(f"skfacesel.{name}") for name in inner)]
    return {
        name
        for package in packages
        for name in getattr(package, "__all__", ())
        if callable(member := getattr(package, name))
        and not (isinstance(member, type) and issubclass(member, Exception))
    }


@cache  # The rows for taller and for wider tables share their first two sizes.
def measure(prepare, size, *, with_peer, warm_up):
    ours, peer = prepare(*size)
    calls = {"ours": ours} | ({"peer": peer} if peer and with_peer else {})
    if warm_up:
        race(calls, rounds=1)
    seconds = race(calls, rounds=1)
    quick = {name: call for name, call in calls.items() if seconds[name] < QUICK_SECONDS}
    seconds |= race(quick, rounds=3)
    return Figures(seconds["ours"], peak_megabytes(ours), seconds.get("peer"))


def three_digits(number):
    return f"{number:,.0f}" if number >= 100 else f"{number:#.3g}".rstrip(".")


def row(case, n_sizes):
    figures = []
    for step, size in enumerate(case.sizes[:n_sizes]):
        # A peer that is slow at the usual size would take most of the run at ten times that.
        with_peer = step < 2 or (figures[-1].peer_seconds or 0) < PEER_SECONDS
        figures.append(measure(case.prepare, size, with_peer=with_peer, warm_up=step == 0))
    ratios = [
        f"{each.peer_seconds / each.seconds:.1f}" if each.peer_seconds else "-" for each in figures
    ]
    has_peer = any(each.peer_seconds for each in figures)
    return (
        f"`{case.name}` {case.note}".strip(),
        " / ".join(" x ".join(f"{side:,}" for side in size) for size in case.sizes[:n_sizes]),
        " / ".join(three_digits(1000 * each.seconds) for each in figures),
        f"{figures[2].seconds / figures[1].seconds:.1f}" if n_sizes == 3 else "",
        " / ".join(f"{each.megabytes:.0f}" for each in figures),
        f"{case.peer}: {' / '.join(ratios)}" if has_peer else "",
    )


def import_rows():
    """Run the statements in turn in fresh processes, so that each pays only for what it adds."""
    command = [sys.executable, "-c", IMPORT_PROBE, *IMPORTS]
    runs = [np.array(subprocess.check_output(command).split(), dtype=float) for _ in range(3)]
    for statement, seconds in zip(IMPORTS, np.median(runs, axis=0), strict=True):
        yield f"`{statement}`", f"{seconds:.3f}"


def report(names, n_sizes):
    print(blas_kernel())
    cases = [case for case in CASES if case.name in names]
    for group in dict.fromkeys(case.group for case in cases):
        print()
        header = [group, "Sizes", "ms", "Growth", "Peak MB", "Peer's time over ours"]
        print_table(header, (row(case, n_sizes) for case in cases if case.group == group))
    if "import" in names:
        print()
        print_table(["Statement", "Seconds added"], import_rows())


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help="a public name, or 'import'")
    parser.add_argument("--small", action="store_true", help="run the small size alone")
    options = parser.parse_args()
    known = {"import", *(case.name for case in CASES)}
    if missing := public_names() - known:
        sys.exit(f"No case in everything_cases.py for {', '.join(sorted(missing))}.")
    if unknown := set(options.names) - known:
        parser.error(f"unknown {', '.join(sorted(unknown))}; choose from {sorted(known)}")
    with threadpool_limits(1):
        _, seconds = timed(lambda: report(options.names or known, 1 if options.small else 3))
    print(f"\n{seconds:.0f} s in all")


if __name__ == "__main__":
    main()
