"""Descriptions of models, and the geometry that follows from them."""

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from types import MappingProxyType
from typing import Any, cast

from skfacesel._validation import ParameterError, check_flag, check_number


@dataclass(frozen=True)
class Normalization:
    """Division of each value by the length of its neighbourhood, taken over all channels.

    Parameters
    ----------
    size : int
        Side of the square neighbourhood.
    stretch : float, default=1.0
        Factor applied to the values first.
    threshold : float, default=1.0
        A neighbourhood whose stretched length is below this is not divided.
    remove_mean : bool, default=False
        Whether to subtract the neighbourhood's mean first.

    Examples
    --------
    >>> from skfacesel.image.htl3 import Normalization
    >>> Normalization(9, stretch=10)
    Normalization(size=9, stretch=10, threshold=1.0, remove_mean=False)
    """

    size: int
    _: KW_ONLY
    stretch: float = 1.0
    threshold: float = 1.0
    remove_mean: bool = False

    def __post_init__(self) -> None:
        check_number("size", self.size, integer=True, at_least=1)
        check_number("stretch", self.stretch, above=0)
        check_number("threshold", self.threshold, at_least=0)
        check_flag("remove_mean", self.remove_mean)


@dataclass(frozen=True)
class Layer:
    """Filtering with random filters, then clipping, pooling and normalisation.

    Parameters
    ----------
    n_filters : int
        Number of filters, and so of the layer's output channels.
    filter_size : int
        Side of the square filters, at least 2.
    pool_size : int
        Side of the square pooling window.
    normalization : Normalization
        The layer's last step.
    pool_order : {1, 2, 10}, default=1
        The ``p`` in ``sum(x ** p) ** (1 / p)``.
    pool_stride : int, default=2
        Distance between pooling windows.
    clip_min, clip_max : float or None, default=0.0 and None
        Limits of the filters' responses; None sets no limit.

    Examples
    --------
    >>> from skfacesel.image.htl3 import Layer, Normalization
    >>> layer = Layer(64, filter_size=3, pool_size=7, normalization=Normalization(5))
    >>> layer.output_side(192), layer.input_side(88)
    (88, 191)
    """

    n_filters: int
    _: KW_ONLY
    filter_size: int
    pool_size: int
    normalization: Normalization
    pool_order: int = 1
    pool_stride: int = 2
    clip_min: float | None = 0.0
    clip_max: float | None = None

    def __post_init__(self) -> None:
        for name in ("n_filters", "pool_size", "pool_stride", "pool_order"):
            check_number(name, getattr(self, name), integer=True, at_least=1)
        check_number("filter_size", self.filter_size, integer=True, at_least=2)
        check_number("clip_min", self.clip_min, at_most=0, also=[None])
        check_number("clip_max", self.clip_max, above=0, also=[None])
        if self.pool_order not in (1, 2, 10):
            raise ParameterError(f"pool_order must be 1, 2 or 10; got {self.pool_order!r}.")
        if not isinstance(self.normalization, Normalization):
            raise ParameterError(
                f"normalization must be a Normalization; got {self.normalization!r}."
            )

    def input_side(self, output_side: int) -> int:
        """Return the least side of an input that gives this side of output."""
        n_steps = output_side + self.normalization.size - 2
        return n_steps * self.pool_stride + self.pool_size + self.filter_size - 1

    def output_side(self, input_side: int) -> int:
        """Return the side of the output for this side of input."""
        return (input_side - self.input_side(1)) // self.pool_stride + 1


Model = tuple[Normalization, *tuple[Layer, ...]]

PRESETS: Mapping[str, Model] = MappingProxyType({
    "ht-l3-1": (
        Normalization(9, stretch=10),
        Layer(64, filter_size=3, pool_size=7, normalization=Normalization(5, stretch=0.1)),
        Layer(128, filter_size=5, pool_size=5, normalization=Normalization(7)),
        Layer(256, filter_size=5, pool_size=7, pool_order=10,
              normalization=Normalization(3, stretch=10)),
    ),
    "l3-prime": (
        Normalization(9, stretch=0.1),
        Layer(128, filter_size=9, pool_size=9, pool_order=2,
              normalization=Normalization(5, stretch=0.1, threshold=10)),
        Layer(256, filter_size=3, pool_size=5, normalization=Normalization(3, stretch=10)),
        Layer(512, filter_size=3, pool_size=9, pool_order=10,
              normalization=Normalization(5, stretch=0.1, threshold=0.1, remove_mean=True)),
    ),
    # Not from the paper: screened on cropped, aligned faces, for a canvas of 165 and whitening.
    "faces": (
        Normalization(7, stretch=2.5),
        Layer(32, filter_size=3, pool_size=5, normalization=Normalization(3, stretch=0.2)),
        Layer(128, filter_size=3, pool_size=5, normalization=Normalization(3, stretch=10)),
        Layer(768, filter_size=3, pool_size=7, pool_order=2, pool_stride=4,
              normalization=Normalization(1, stretch=10)),
    ),
})  # fmt: skip


def as_model(model: Any) -> Model:
    """Return the model that a preset's name or a sequence of descriptions stands for."""
    steps = PRESETS.get(model) if isinstance(model, str) else model
    if (
        isinstance(steps, Sequence)
        and len(steps) > 1
        and isinstance(steps[0], Normalization)
        and all(isinstance(step, Layer) for step in steps[1:])
    ):
        return cast(Model, tuple(steps))
    raise ParameterError(
        f"model must be {', '.join(map(repr, PRESETS))} or a sequence of one Normalization and "
        f"then at least one Layer; got {model!r}."
    )


def field_and_step(model: Model) -> tuple[int, int]:
    """Return the side in pixels of what one output cell sees, and the distance between cells."""
    field, step = model[0].size, 1
    for layer in model[1:]:
        field += (layer.input_side(1) - 1) * step
        step *= layer.pool_stride
    return field, step


def output_shape(model: Model, shape: tuple[int, ...]) -> tuple[int, int, int]:
    """Return the rows, columns and channels of the features of an image of this shape."""
    field, step = field_and_step(model)
    n_rows, n_columns = ((side - field) // step + 1 for side in shape)
    return n_rows, n_columns, model[1:][-1].n_filters
