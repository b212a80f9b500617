"""Where on the face the selected features lie."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import OneToOneFeatureMixin
from sklearn.utils import check_consistent_length, column_or_1d

from skfacesel.image._decode import resample
from skfacesel.image._input import ImageBatch
from skfacesel.plotting._display import Display, check_panel_count, draw_picture, room_for
from skfacesel.plotting._steps import find_step, positions

_LONGER_SIDE = 128
# Whole boxes cover much of the face and would all look alike, so each is drawn as a spot that is
# just wide enough to merge with its neighbours.
_SPOT_WIDTH_IN_STEPS = 0.55


class FeatureMapDisplay(Display):
    """Show where on the face the selected HT-L3 features lie, overall and for each person.

    Each feature adds a spot at the centre of the box that it sees, which is much larger than the
    spot. Each panel's colours run from no features to its own densest place.

    Parameters
    ----------
    faces : ndarray of shape (n_panels, height, width)
        The mean faces.
    densities : ndarray of shape (n_panels, height, width)
        Features per pixel.
    titles : sequence of str
        One for each panel.

    Attributes
    ----------
    figure_, ax_, axes_
        The figure, its first panel and all panels.

    Examples
    --------
    >>> from sklearn.pipeline import make_pipeline
    >>> from skfacesel import ConsensusSelector, HTL3Transformer
    >>> from skfacesel.datasets import make_faces
    >>> from skfacesel.plotting import FeatureMapDisplay
    >>> faces = make_faces(n_people=2, n_images=6)
    >>> model = make_pipeline(HTL3Transformer(image_size=130), ConsensusSelector(k=5, effort=0))
    >>> model = model.fit(faces.images, faces.target)
    >>> FeatureMapDisplay.from_estimator(model, faces.images, faces.target).axes_.shape
    (3,)
    """

    def __init__(
        self, *, faces: NDArray[Any], densities: NDArray[Any], titles: Sequence[str]
    ) -> None:
        self.faces = faces
        self.densities = densities
        self.titles = titles

    @classmethod
    def from_estimator(
        cls,
        estimator: Any,
        X: Any,
        y: ArrayLike | None = None,
        *,
        classes: ArrayLike | None = None,
        ax: Any = None,
    ) -> Self:
        """Draw the features that a pipeline keeps.

        Parameters
        ----------
        estimator : fitted Pipeline
            With an :class:`~skfacesel.HTL3Transformer` and, after it, any selectors.
        X : images
            As the pipeline takes them. They give the mean faces.
        y : array-like of shape (n_images,), default=None
            Their labels. If a selector chose class by class, each person in ``y`` then gets a
            panel after the overall one.
        classes : array-like, default=None
            Show only these people.
        ax : matplotlib Axes or array-like of Axes, default=None
            See `plot`.

        Returns
        -------
        FeatureMapDisplay
        """
        found = find_step(estimator, "receptive_fields", "an HTL3Transformer")
        boxes = found.step.receptive_fields("image")
        kept, by_class = _trace_selection(found.after, len(boxes))
        images = found.step._read_images(found.input(X), reset=False)
        check_consistent_length(images.sources, y)

        panels = [("All", kept, np.ones(len(images), dtype=bool))]
        labels = np.empty(0) if y is None else column_or_1d(y)
        pictured = set(labels.tolist())
        people = [person for person in by_class if person in pictured]
        if classes is not None:
            if not people:
                raise ValueError("classes needs y, and a selector that chose for its classes.")
            people = [people[place] for place in positions(classes, people, "classes")]
        check_panel_count(1 + len(people), "classes")
        panels += [(person, by_class[person], labels == person) for person in people]

        faces = _mean_faces(images, np.array([rows for _, _, rows in panels]))
        densities = _densities(boxes, [own for _, own, _ in panels], faces.shape[1:])
        if found.step.mirror:
            densities = (densities + densities[..., ::-1]) / 2
        titles = [f"{name}\n{len(own):,} features" for name, own, _ in panels]
        return cls(faces=faces, densities=densities, titles=titles).plot(ax)

    def _layout(self) -> tuple[int, int, tuple[float, float]]:
        n_panels, height, width = self.faces.shape
        size = max(room_for(self.titles), 1.7), 0.5 + 1.65 * min(height / width, 2)
        return n_panels, 6 if n_panels <= 36 else 10, size

    def _draw(self) -> None:
        panels = zip(self.axes_, self.faces, self.densities, self.titles, strict=True)
        for ax, face, density, title in panels:
            draw_picture(ax, face, title)
            heat = density / (density.max() or 1)
            ax.imshow(heat, cmap="plasma", vmin=0, vmax=1, alpha=0.7 * heat**0.8, origin="upper")


def _trace_selection(
    steps: list[Any], n_features: int
) -> tuple[NDArray[np.intp], dict[Any, NDArray[np.intp]]]:
    """Return the columns that pass every selector, and those among them chosen for each class."""
    kept, by_class, mixer = np.arange(n_features), {}, None
    for step in steps:
        if not hasattr(step, "get_support"):
            mixer = mixer if isinstance(step, OneToOneFeatureMixin) else type(step).__name__
            continue
        if mixer:
            raise ValueError(f"Features selected after {mixer} have no place on the face.")
        if hasattr(step, "class_support_"):
            choices = zip(step.classes_.tolist(), step.class_support_, strict=True)
            by_class = {label: kept[support] for label, support in choices}
        kept = kept[step.get_support()]
    return kept, {label: np.intersect1d(own, kept) for label, own in by_class.items()}


def _mean_faces(images: ImageBatch, members: NDArray[np.bool_]) -> NDArray[np.float64]:
    """Average the images of each row of ``members``, in the proportions of the first image."""
    sides = images[0].shape
    height, width = (max(1, round(side * _LONGER_SIDE / max(sides))) for side in sides)
    sums = np.zeros((len(members), height, width))
    for pixels, panels in zip(images, members.T, strict=True):
        sums[panels] += resample(pixels, (height, width))
    return sums / members.sum(axis=1).reshape(-1, 1, 1)


def _densities(
    boxes: NDArray[Any], choices: list[NDArray[np.intp]], shape: tuple[int, ...]
) -> NDArray[np.float64]:
    """For each choice of boxes, add up one spot a box; each spot sums to 1."""
    centers, cells = np.unique((boxes[:, :2] + boxes[:, 2:]) / 2, axis=0, return_inverse=True)
    down, across = map(_spots, centers.T, shape)
    counts = (np.bincount(cells.ravel()[own], minlength=len(centers)) for own in choices)
    return np.array([(down.T * count) @ across for count in counts])


def _spots(centers: NDArray[Any], n_pixels: int) -> NDArray[np.float64]:
    """Return a Gaussian along one side of the image for each centre, a share of that side."""
    step = np.diff(np.unique(centers)).min(initial=0.25)
    width = max(_SPOT_WIDTH_IN_STEPS * step * n_pixels, 1)
    # The margin repeats the image's edge, so that is where a centre outside the image belongs.
    offsets = np.arange(n_pixels) + 0.5 - np.clip(centers, 0, 1)[:, np.newaxis] * n_pixels
    spots = np.exp(-0.5 * (offsets / width) ** 2)
    return spots / spots.sum(axis=1, keepdims=True)
