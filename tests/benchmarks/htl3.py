"""HT-L3 beside PyTorch and ONNX Runtime: `python -m tests.benchmarks.htl3 [ROUNDS [IMAGES]]`."""

import sys
from functools import partial

import numpy as np
from PIL import Image
from threadpoolctl import threadpool_limits

from skfacesel import HTL3Transformer
from tests.benchmarks.harness import blas_kernel, print_table, race, require_shared, timed

# Per image of 200 x 200: plain correlation, and what is left in Winograd's products.
DIRECT_FLOP = 2 * (190**2 * 9 * 64 + 84**2 * 25 * 64 * 128 + 30**2 * 25 * 128 * 256)
WINOGRAD_FLOP = 2 * 100 * (14**2 * 64 * 128 + 5**2 * 128 * 256)


def photograph_paths(count):
    return sorted((require_shared() / "data/pubfig83").glob("*/*.jpg"))[:count]


def photographs(count, height=200, width=200):
    """Grey faces stretched to [0, 1], as the peers need them."""
    pictures = (Image.open(path).convert("F") for path in photograph_paths(count))
    images = np.array([p.resize((width, height), Image.Resampling.BILINEAR) for p in pictures])
    images -= images.min(axis=(1, 2), keepdims=True)
    return images / images.max(axis=(1, 2), keepdims=True)


def sgemm_rate():
    a = np.ones((1000, 1000), np.float32)
    with threadpool_limits(1):
        return 2e9 / min(timed(lambda: a @ a)[1] for _ in range(10))


def one_by_one(extract, images):
    return [extract(image[None]) for image in images]


def compare(images, n_threads, rounds, call):
    """Seconds per image of each contender, after checking that all compute the same."""
    sys.path.insert(0, str(require_shared() / "peers"))
    from htl3_peers import onnx_peer, torch_peer

    extractors = {
        "skfacesel": HTL3Transformer(n_jobs=n_threads).fit(images).transform,
        "PyTorch": torch_peer(n_threads),
        "ONNX Runtime": onnx_peer(n_threads),
    }
    ours, *theirs = (extract(images[:8]) for extract in extractors.values())
    for features in theirs:
        np.testing.assert_allclose(ours, features, atol=1e-4)
    contenders = {name: partial(call, extract, images) for name, extract in extractors.items()}
    return [seconds / len(images) for seconds in race(contenders, rounds).values()]


def main(rounds=2, n_images=256):
    images = photographs(n_images)
    htl3, first_fit = timed(lambda: HTL3Transformer().fit(images))
    _, later_fit = timed(lambda: HTL3Transformer().fit(images))
    _, first_image = timed(lambda: htl3.transform(images[:1]))
    rate = sgemm_rate()
    print(f"{blas_kernel()}; sgemm on one core: {rate / 1e9:.0f} GFLOP/s")
    print(f"First fit {first_fit * 1e3:.2f} ms, later fit {later_fit * 1e3:.2f} ms, ", end="")
    print(f"first image (prepares the filters) {first_image * 1e3:.0f} ms\n")

    def row(name, images, n_threads, call=lambda extract, images: extract(images)):
        ours, *peers = seconds = compare(images, n_threads, rounds, call)
        shares = [
            f"{flop / (ours * n_threads * rate):.0%}" for flop in (WINOGRAD_FLOP, DIRECT_FLOP)
        ]
        times = [f"{1e3 * value:.1f}" for value in seconds]
        return name, n_threads, *times, f"{min(peers) / ours:.2f}", *shares

    cases = [(f"{n_images} images", images, n_threads) for n_threads in (1, 2)]
    cases += [("one image a call", images[:16], n_threads, one_by_one) for n_threads in (1, 2)]
    header = ["Case", "Threads", "skfacesel (ms)", "PyTorch (ms)", "ONNX Runtime (ms)", "Ratio"]
    header += ["Winograd products / sgemm rate", "Plain arithmetic / sgemm rate"]
    print_table(header, (row(*case) for case in cases))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
