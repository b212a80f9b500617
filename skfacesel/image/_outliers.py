"""Find the images of a set that deserve a look: odd, blank or repeated ones."""

import hashlib
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.utils import Bunch
from sklearn.utils.extmath import randomized_svd

from skfacesel._validation import check_labels, check_number
from skfacesel.image._decode import Pixels, resample
from skfacesel.image._geometry import Resizer

_THUMBNAIL = (32, 32)
_BLANK_SHARE_OF_PIXELS = 0.995
_BLANK_SHARE_OF_CONTRAST = 0.01


def find_outliers(
    X: Any,
    y: ArrayLike | None = None,
    *,
    n_components: int = 50,
    image_shape: tuple[int, int] | None = None,
) -> Bunch:
    """Rank images by how unusual they are, and list blank images and exact duplicates.

    Nothing is removed. Distances are Euclidean, between 32 x 32 thumbnails in the space of their
    leading principal components, so the images may have any sizes.

    Parameters
    ----------
    X : images
        An array (n, h, w) or (n, h, w, 1|3|4); a sequence of arrays, Pillow images or paths; or
        flat rows, with ``image_shape``. Files are read one at a time.
    y : array-like of shape (n_images,), default=None
        With labels, each image is measured from the centre of its class instead of the set's,
        which brings up wrong labels. The only image of a class is at distance 0.
    n_components : int, default=50
        Number of principal components, or as many as there are.
    image_shape : (int, int) or None, default=None
        Height and width of the images if they come as flat rows; one side may be -1.

    Returns
    -------
    result : Bunch
        ranking : ndarray of shape (n_images,)
            Indices of the images, the farthest first.
        distances : ndarray of shape (n_images,)
            Each image's distance, in the order of ``X``.
        blank : ndarray of shape (n_blank,)
            Indices of the images with 99.5% of their pixels at one level, or with a standard
            deviation under 1% of the set's median.
        duplicates : ndarray of shape (n_duplicates, 2)
            For each image whose grey pixels equal an earlier one's, the earliest index and its own.

    Examples
    --------
    >>> from skfacesel.datasets import make_faces
    >>> from skfacesel.image import find_outliers
    >>> images = make_faces(3, 5).images
    >>> images[4], images[9] = 0, images[2]
    >>> found = find_outliers(images)
    >>> found.ranking[:1], found.blank, found.duplicates
    (array([4]), array([4]), array([[2, 9]]))
    """
    check_number("n_components", n_components, integer=True, at_least=1)
    images = Resizer(image_shape=image_shape)._read_images(X, reset=True)
    groups = _groups(y, len(images))
    thumbnails = np.empty((len(images), *_THUMBNAIL), np.float32)
    contrasts = np.empty(len(images))
    originals = np.empty(len(images), np.intp)
    first_seen: dict[tuple[Any, ...], int] = {}
    for index, pixels in enumerate(images):
        thumbnails[index] = resample(pixels, _THUMBNAIL)
        contrasts[index] = 0 if _is_one_level(pixels) else pixels.std()
        # Adding zero turns -0.0 into 0.0, which is the same pixel in other bytes.
        digest = hashlib.sha256((pixels + 0).tobytes()).digest()
        originals[index] = first_seen.setdefault((pixels.shape, digest), index)
    distances = _distances(thumbnails.reshape(len(images), -1), groups, n_components)
    copies = np.flatnonzero(originals != np.arange(len(images)))
    return Bunch(
        ranking=np.argsort(-distances, kind="stable"),
        distances=distances,
        blank=np.flatnonzero(contrasts <= _BLANK_SHARE_OF_CONTRAST * np.median(contrasts)),
        duplicates=np.column_stack([originals[copies], copies]),
    )


def _groups(y: ArrayLike | None, n_images: int) -> NDArray[np.intp]:
    if y is None:
        return np.zeros(n_images, np.intp)
    labels = check_labels(y)
    if len(labels) != n_images:
        raise ValueError(f"X has {n_images} images, but y has {len(labels)} labels.")
    return np.unique(labels, return_inverse=True)[1]


def _is_one_level(pixels: Pixels) -> bool:
    # A level that fills nearly all of the image is the median of a sample too.
    sample = np.sort(pixels[:: pixels.shape[0] // 8 + 1, :: pixels.shape[1] // 8 + 1], axis=None)
    n_at_level = np.count_nonzero(pixels == sample[len(sample) // 2])
    return bool(n_at_level >= _BLANK_SHARE_OF_PIXELS * pixels.size)


def _distances(rows: Pixels, groups: NDArray[np.intp], n_components: int) -> NDArray[np.float64]:
    rows -= rows.mean(axis=0, dtype=np.float64)
    components = randomized_svd(rows, min(n_components, *rows.shape), random_state=0)[2]
    scores = (rows @ components.T).astype(np.float64)
    sums = np.zeros((groups.max() + 1, scores.shape[1]))
    np.add.at(sums, groups, scores)
    centres = sums / np.bincount(groups)[:, np.newaxis]
    return np.linalg.norm(scores - centres[groups], axis=1)
