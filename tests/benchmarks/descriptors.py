"""Speed of the image steps, beside the quickest peers, on one thread."""

from functools import partial

import mahotas
import numpy as np
import skimage
from mahotas.features.lbp import lbp_transform
from numpy.lib.stride_tricks import sliding_window_view
from PIL import Image
from scipy.fft import dctn
from scipy.ndimage import gaussian_filter
from skimage.exposure import equalize_hist
from skimage.feature import local_binary_pattern
from skimage.transform import SimilarityTransform, downscale_local_mean, warp
from threadpoolctl import threadpool_limits

from skfacesel.datasets import load_faces
from skfacesel.image import (
    Downsampler,
    EyeAligner,
    IlluminationNormalizer,
    LocalPatternHistogram,
    Resizer,
    SlidingDCT,
    ZernikeMoments,
)
from tests.benchmarks.harness import print_table, race, require_shared


def each(function):
    return lambda images: [function(image) for image in images]


def grid_histograms(codes_of, n_bins):
    """Give a peer's code maps the quickest histograms that we know of."""

    def describe(images):
        rows, columns = (np.arange(side) * 7 // side for side in images.shape[1:])
        offsets = n_bins * np.add.outer(7 * rows, columns)
        bins = (offsets + codes_of(image).astype(np.intp) for image in images)
        return [np.bincount(cells.ravel(), minlength=49 * n_bins) for cells in bins]

    return describe


def mahotas_zernike(image):
    return mahotas.features.zernike_moments(image, min(image.shape) / 2, 12)


def scipy_dct(image):
    windows = sliding_window_view(image.astype(np.float32), (8, 8))[::4, ::4]
    return dctn(windows, axes=(2, 3), norm="ortho")


def scipy_tan_triggs(image):
    curved = image.astype(np.float32) ** 0.2
    edges = gaussian_filter(curved, 1) - gaussian_filter(curved, 2)
    edges /= np.mean(np.abs(edges) ** 0.1) ** 10
    edges /= np.mean(np.minimum(np.abs(edges), 10) ** 0.1) ** 10
    return 10 * np.tanh(edges / 10)


def pillow_resize(image):
    return np.asarray(Image.fromarray(image).resize((128, 128), Image.Resampling.BILINEAR))


def skimage_align(image):
    turn = SimilarityTransform(scale=min(image.shape) / 128, rotation=0.1)
    return warp(image, turn, output_shape=(128, 128), order=1, mode="edge")


def align(images):
    height, width = images.shape[1:]
    eyes = 0.3 * width, 0.4 * height, 0.7 * width, 0.44 * height
    return EyeAligner().fit_transform([(image, *eyes) for image in images])


SKIMAGE_LBP = grid_histograms(lambda image: local_binary_pattern(image, 8, 2), 256)
MAHOTAS_LBP = grid_histograms(lambda image: lbp_transform(image, 2, 8), 256)
CONTESTS = {
    "LBP": (
        LocalPatternHistogram().fit_transform,
        {"scikit-image": SKIMAGE_LBP, "mahotas": MAHOTAS_LBP},
    ),
    "LTP": (LocalPatternHistogram("ltp").fit_transform, {"scikit-image's LBP": SKIMAGE_LBP}),
    "Zernike moments": (ZernikeMoments().fit_transform, {"mahotas": each(mahotas_zernike)}),
    "Sliding DCT": (SlidingDCT().fit_transform, {"SciPy": each(scipy_dct)}),
    "Tan-Triggs": (IlluminationNormalizer().fit_transform, {"SciPy": each(scipy_tan_triggs)}),
    "Equalisation": (
        IlluminationNormalizer("equalize").fit_transform,
        {"scikit-image": each(equalize_hist)},
    ),
    "2 x 2 averaging": (
        Downsampler().fit_transform,
        {
            "Pillow, 8 bits": each(lambda image: np.asarray(Image.fromarray(image).reduce(2))),
            "scikit-image": lambda images: downscale_local_mean(images, (1, 2, 2)),
        },
    ),
    "Resizing": (Resizer(128).fit_transform, {"Pillow, 8 bits": each(pillow_resize)}),
    "Eye alignment": (align, {"scikit-image": each(skimage_align)}),
}


def milliseconds_each(contenders, images):
    # mahotas takes one image at a time, and too long to wait for all of them.
    inputs = {name: images[:: 12 if name == "mahotas" else 1] for name in contenders}
    seconds = race({name: partial(run, inputs[name]) for name, run in contenders.items()}, 3)
    return {name: 1e3 * seconds[name] / len(inputs[name]) for name in contenders}


def speed_rows(batches):
    for name, (ours, peers) in CONTESTS.items():
        for images in batches:
            times = milliseconds_each({"ours": ours, **peers}, images)
            mine, peer = times.pop("ours"), min(times, key=times.get)
            shape, ratio = "{} of {} x {}".format(*images.shape), times[peer] / mine
            yield name, shape, f"{mine:.3f}", peer, f"{times[peer]:.3f}", f"{ratio:.1f}x"


def main():
    faces = load_faces(require_shared() / "data/orl").images
    batches = [
        np.round(255 * Resizer(size).fit_transform(faces[:n_images])).astype(np.uint8)
        for n_images, size in [(400, 32), (200, (112, 92)), (12, (480, 360))]
    ]
    print(f"scikit-image {skimage.__version__}, mahotas {mahotas.__version__}\n")
    print_table(["Step", "Images", "ms each", "Best peer", "Its ms", "Ratio"], speed_rows(batches))


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
