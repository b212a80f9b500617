"""Random models from the search space of Cox and Pinto (2011)."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import TypeVar

import numpy as np
from sklearn.utils import check_random_state

from skfacesel._validation import check_number
from skfacesel.image.htl3._model import Layer, Model, Normalization, field_and_step

Option = TypeVar("Option")

_SIZES = (3, 5, 7, 9)
_SCALES = (0.1, 1.0, 10.0)
_N_FILTERS = (16, 32, 64, 128, 256)
# By number of layers. Much below these, hardly any draw would be accepted.
_LEAST_MAX_FIELD = {1: 16, 2: 48, 3: 100}


@dataclass(frozen=True)
class ModelSampler:
    """A distribution of models, for the parameter ``model`` in ``RandomizedSearchCV``.

    Every setting is drawn uniformly from the search space of Cox and Pinto (2011).

    Parameters
    ----------
    n_layers : {1, 2, 3}, default=3
        Number of layers after the first normalisation.
    max_field : int, default=200
        A model whose receptive field is wider than this many pixels is drawn again. Set it to
        the transformer's ``image_size``, so that every model fits on the canvas. At least 16, 48
        and 100 for one, two and three layers.

    Examples
    --------
    >>> from skfacesel.image.htl3 import ModelSampler
    >>> model = ModelSampler(n_layers=2).rvs(random_state=0)
    >>> [type(step).__name__ for step in model]
    ['Normalization', 'Layer', 'Layer']
    """

    n_layers: int = 3
    _: KW_ONLY
    max_field: int = 200

    def __post_init__(self) -> None:
        check_number("n_layers", self.n_layers, integer=True, at_least=1, at_most=3)
        least = _LEAST_MAX_FIELD[self.n_layers]
        check_number("max_field", self.max_field, integer=True, at_least=least)

    def rvs(self, random_state: int | np.random.RandomState | None = None) -> Model:
        """Draw one model.

        Parameters
        ----------
        random_state : int, RandomState or None, default=None
            The source of the draw.

        Returns
        -------
        tuple
            A :class:`Normalization`, then ``n_layers`` of :class:`Layer`.
        """
        rng = check_random_state(random_state)
        while True:
            layers = tuple(_draw_layer(rng, depth) for depth in range(self.n_layers))
            model: Model = (_draw_normalization(rng), *layers)
            if field_and_step(model)[0] <= self.max_field:
                return model


def _draw(rng: np.random.RandomState, options: Sequence[Option]) -> Option:
    return options[rng.randint(len(options))]


def _draw_normalization(rng: np.random.RandomState) -> Normalization:
    return Normalization(
        _draw(rng, _SIZES),
        stretch=_draw(rng, _SCALES),
        threshold=_draw(rng, _SCALES),
        remove_mean=_draw(rng, (False, True)),
    )


def _draw_layer(rng: np.random.RandomState, depth: int) -> Layer:
    return Layer(
        _draw(rng, _N_FILTERS[: depth + 3]),
        filter_size=_draw(rng, _SIZES),
        pool_size=_draw(rng, _SIZES),
        normalization=_draw_normalization(rng),
        pool_order=_draw(rng, (1, 2, 10)),
        clip_min=_draw(rng, (None, 0.0)),
        clip_max=_draw(rng, (None, 1.0)),
    )
