"""HT-L3 under strain: `python -m tests.benchmarks.htl3_limits [memory|interfaces|interrupt]`."""

import os
import signal
import sys
import threading
import time
from contextlib import suppress
from functools import partial
from itertools import cycle, islice

import numpy as np

from skfacesel import HTL3Transformer
from skfacesel.image.htl3 import _filtering, _network
from tests.benchmarks.harness import peak_megabytes, print_table, race
from tests.benchmarks.htl3 import photograph_paths, photographs
from tests.image.htl3.definition import hard_images


def memory_row(name, n_images, **params):
    _network._idle_networks.cache_clear()
    _filtering.random_filters.cache_clear()
    paths = list(islice(cycle(photograph_paths(n_images)), n_images))
    htl3 = HTL3Transformer(**params).fit(paths)
    output = 4 * n_images * np.prod(htl3.output_shape_) / 1e6
    peak = peak_megabytes(lambda: htl3.transform(paths))
    return name, n_images, f"{output:.0f}", f"{peak - output:.0f}"


def memory_rows():
    yield memory_row("defaults", 1000)
    yield memory_row("defaults", 10_000)
    yield memory_row("n_jobs=2", 200, n_jobs=2)
    yield memory_row("l3-prime", 100, model="l3-prime")
    yield memory_row("faces", 100, model="faces", image_size=165, mirror=True)
    yield memory_row("canvas of 1024 x 768", 2, image_size=(768, 1024))
    yield memory_row("canvas of 4000 x 3000", 1, image_size=(3000, 4000))


def memory():
    print_table(["Settings", "Paths", "Output (MB)", "Peak beyond the output (MB)"], memory_rows())


def interfaces():
    images, paths = photographs(12), photograph_paths(12)
    cases = {
        "arrays": (images, {}),
        "JPEG paths": (paths, {}),
        "flat rows": (images.reshape(12, -1), {"image_shape": (200, 200)}),
        "margin=0.25": (images, {"margin": 0.25}),
        "mirror=True": (images, {"mirror": True}),
    }
    for name, image in {**hard_images(images[0]), "constant": np.ones((200, 200))}.items():
        cases[f"rescale=False, {name}"] = ([image] * 12, {"rescale": False})
    contenders = {
        name: partial(HTL3Transformer(**params).fit_transform, X)
        for name, (X, params) in cases.items()
    }
    times = race(contenders, rounds=3)
    print_table(["Input", "ms"], ((name, f"{1e3 * s / 12:.1f}") for name, s in times.items()))


def seconds_to_stop(n_jobs):
    paths = photograph_paths(2000)
    htl3 = HTL3Transformer(n_jobs=n_jobs).fit(paths)
    threading.Timer(1, os.kill, [os.getpid(), signal.SIGINT]).start()
    start = time.perf_counter()
    with suppress(KeyboardInterrupt):
        htl3.transform(paths)
    return time.perf_counter() - start - 1


def interrupt():
    rows = ((n_jobs, f"{seconds_to_stop(n_jobs):.3f}") for n_jobs in (1, 2))
    print_table(["n_jobs", "Seconds from Ctrl-C to KeyboardInterrupt"], rows)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (memory, interfaces, interrupt)}
    for name in sys.argv[1:] or parts:
        parts[name]()
        print()
