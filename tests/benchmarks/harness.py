"""Timing and reporting for the benchmarks: `python -m tests.benchmarks.<name>`."""

import statistics
import sys
import time
import tracemalloc

import numpy as np
from threadpoolctl import threadpool_info

from tests.shared_data import MISSING, shared_folder


def require_shared():
    return shared_folder() or sys.exit(f"This benchmark {MISSING}.")


def timed(function):
    """Return the result of one call and its seconds."""
    start = time.perf_counter()
    result = function()
    return result, time.perf_counter() - start


def race(contenders, rounds=5):
    """Median seconds of each named function, taking turns so that all meet the same machine."""
    seconds = {name: [] for name in contenders}
    for _ in range(rounds):
        for name, function in contenders.items():
            seconds[name].append(timed(function)[1])
    return {name: statistics.median(times) for name, times in seconds.items()}


def peak_megabytes(function):
    """Peak of what Python and numpy allocate in one call; C libraries' own memory is not seen."""
    tracemalloc.start()
    try:
        function()
        return tracemalloc.get_traced_memory()[1] / 1e6
    finally:
        tracemalloc.stop()


def blas_kernel():
    """Name numpy's BLAS; SciPy's wheels load another, often of another version."""
    version = np.show_config("dicts")["Build Dependencies"]["blas"].get("version")
    pools = [pool for pool in threadpool_info() if pool["user_api"] == "blas"]
    if not pools:
        return "a BLAS that threadpoolctl does not know"
    blas = max(pools, key=lambda pool: ("numpy" in pool["filepath"], pool["version"] == version))
    return f"{blas['internal_api']} {blas['version']}, {blas.get('architecture')} kernel"


def print_table(header, rows):
    """Print Markdown as the rows arrive."""
    print("| " + " | ".join(header) + " |\n|" + "---|" * len(header))
    for row in rows:
        print("| " + " | ".join(map(str, row)) + " |", flush=True)
