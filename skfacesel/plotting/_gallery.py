"""Images side by side."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from skfacesel._validation import check_number
from skfacesel.image._input import as_images
from skfacesel.image._pixels import Flattener
from skfacesel.plotting._display import (
    MAX_PANELS,
    Display,
    check_panel_count,
    draw_picture,
    room_for,
)
from skfacesel.plotting._steps import find_step


class GalleryDisplay(Display):
    """Show images side by side, such as outliers or eigenfaces.

    Each is drawn in grey, from its own darkest to its own lightest level.

    Parameters
    ----------
    images : sequence of ndarrays of shape (height, width)
        The images, of any sizes.
    titles : sequence
        One for each image.
    n_columns : int, default=8
        The most images in a row.

    Attributes
    ----------
    figure_, ax_, axes_
        The figure, its first panel and all panels.

    Examples
    --------
    >>> from skfacesel.datasets import make_faces
    >>> from skfacesel.image import find_outliers
    >>> from skfacesel.plotting import GalleryDisplay
    >>> faces = make_faces(n_people=2, n_images=4)
    >>> odd = find_outliers(faces.images).ranking[:3]
    >>> GalleryDisplay.from_images(faces.images[odd], faces.filenames[odd]).axes_.shape
    (3,)
    """

    def __init__(
        self, *, images: Sequence[NDArray[Any]], titles: Sequence[Any], n_columns: int = 8
    ) -> None:
        self.images = images
        self.titles = titles
        self.n_columns = n_columns

    @classmethod
    def from_images(
        cls, X: Any, titles: ArrayLike | None = None, *, n_columns: int = 8, ax: Any = None
    ) -> Self:
        """Draw the given images.

        Parameters
        ----------
        X : images
            An array (n, h, w) or (n, h, w, 1|3|4), or a sequence of arrays, Pillow images or paths.
        titles : array-like of shape (n_images,), default=None
            What to write over each image.
        n_columns : int, default=8
            The most images in a row.
        ax : matplotlib Axes or array-like of Axes, default=None
            See `plot`.

        Returns
        -------
        GalleryDisplay
        """
        check_number("n_columns", n_columns, integer=True, at_least=1)
        images = as_images(X)
        check_panel_count(len(images), "a slice of X")
        names = np.full(len(images), "") if titles is None else np.asarray(titles, dtype=object)
        if names.shape != (len(images),):
            raise ValueError(f"X has {len(images)} images, but titles has shape {names.shape}.")
        return cls(images=list(images), titles=names.tolist(), n_columns=n_columns).plot(ax)

    @classmethod
    def from_estimator(
        cls, estimator: Any, *, n_components: int = 7, n_columns: int = 8, ax: Any = None
    ) -> Self:
        """Draw the mean face and the first eigenfaces, with their shares of the variance.

        Parameters
        ----------
        estimator : fitted Pipeline
            With a :class:`~skfacesel.image.Flattener` and, straight after it, a ``PCA``.
        n_components : int, default=7
            The most eigenfaces to show.
        n_columns : int, default=8
            The most images in a row.
        ax : matplotlib Axes or array-like of Axes, default=None
            See `plot`.

        Returns
        -------
        GalleryDisplay
        """
        check_number("n_components", n_components, integer=True, at_least=1, below=MAX_PANELS)
        before, pca, _ = find_step(
            estimator, "explained_variance_ratio_", "a PCA after a Flattener"
        )
        if not (before and isinstance(before[-1], Flattener) and hasattr(pca, "mean_")):
            raise ValueError("Eigenfaces need a Pipeline with a Flattener straight before the PCA.")
        images = before[-1].inverse_transform(
            np.vstack([pca.mean_, pca.components_[:n_components]])
        )
        shares = enumerate(pca.explained_variance_ratio_[:n_components], start=1)
        titles = ["Mean", *(f"{number}: {share:.1%}" for number, share in shares)]
        return cls.from_images(images, titles, n_columns=n_columns, ax=ax)

    def _layout(self) -> tuple[int, int, tuple[float, float]]:
        n_lines = max(len(str(title).splitlines()) for title in self.titles)
        width = max(room_for(self.titles), 1.15)
        height, image_width = self.images[0].shape
        proportion = float(np.clip(height / image_width, 0.25, 2))
        size = width, width * proportion + 0.17 * n_lines + 0.1
        return len(self.images), self.n_columns, size

    def _draw(self) -> None:
        for ax, pixels, title in zip(self.axes_, self.images, self.titles, strict=True):
            draw_picture(ax, pixels, title)
