"""What all displays share: their panels, and the ways of writing users' text on them."""

import math
from collections.abc import Iterable, Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

MAX_PANELS = 200
# Users' text is neither mathtext nor TeX.
AS_TYPED = {"parse_math": False, "usetex": False}
_MAX_TICKS = 40


def pyplot() -> Any:
    """Import pyplot, or say how to get it."""
    try:
        from matplotlib import pyplot
    except ImportError as error:
        raise ImportError(
            "skfacesel.plotting needs matplotlib to draw. Install it with `pip install matplotlib`."
        ) from error
    return pyplot


def check_panel_count(n_panels: int, parameter: str) -> None:
    """Refuse a figure that would be empty, or too large to read."""
    if not 1 <= n_panels <= MAX_PANELS:
        raise ValueError(
            f"A display has 1 to {MAX_PANELS} panels, but this one would have {n_panels:,}. "
            f"Choose what to show with {parameter}."
        )


class Display:
    """Holds what is to be shown; a subclass says how many panels that takes and draws them."""

    def plot(self, ax: Any = None) -> Self:
        """Draw the display.

        Parameters
        ----------
        ax : matplotlib Axes or array-like of Axes, default=None
            One Axes for each panel, or a single one whose place the panels share. With None, a
            new figure is made.

        Returns
        -------
        self
            With ``figure_``, the array ``axes_`` of the panels, and ``ax_``, the first of them.
        """
        n_panels, per_row, (width, height) = self._layout()
        n_rows = math.ceil(n_panels / per_row)
        grid = n_rows, math.ceil(n_panels / n_rows)
        if ax is None:
            size = width * grid[1], height * n_rows
            ax = pyplot().figure(figsize=size, layout="constrained").add_subplot()
        axes = np.ravel(ax)
        if len(axes) == 1 and n_panels > 1:
            axes = _divide(axes[0], grid, n_panels)
        if len(axes) != n_panels:
            raise ValueError(
                f"This display has {n_panels} panel(s), but ax holds {len(axes)} Axes."
            )
        self.axes_, self.ax_, self.figure_ = axes, axes[0], axes[0].figure
        self._draw()
        return self

    def _layout(self) -> tuple[int, int, tuple[float, float]]:
        """Return the number of panels, the most in a row, and one's width and height in inches."""
        raise NotImplementedError

    def _draw(self) -> None:
        raise NotImplementedError


def _divide(ax: Any, grid: tuple[int, int], n_panels: int) -> NDArray[Any]:
    """Replace one Axes with several."""
    figure, place = ax.figure, ax.get_subplotspec()
    if place is None:
        raise ValueError(f"ax is no subplot and cannot be divided; pass {n_panels} Axes.")
    cells = place.subgridspec(*grid)
    ax.remove()
    return np.array([figure.add_subplot(cells[index]) for index in range(n_panels)])


def add_legend(ax: Any, handles: Sequence[Any], labels: Iterable[Any], **options: Any) -> None:
    """Add a legend, also of labels that start with an underscore, which matplotlib would hide."""
    legend = ax.legend(handles, [""] * len(handles), fontsize="small", **options)
    for text, label in zip(legend.get_texts(), labels, strict=True):
        text.set(text=str(label), **AS_TYPED)


def room_for(labels: Iterable[Any]) -> float:
    """Estimate the length in inches of the longest line among the labels."""
    lines = [line for label in labels for line in str(label).splitlines()]
    return 0.085 * max(map(len, lines), default=0)


def name_ticks(axis: Any, labels: Iterable[Any]) -> None:
    """Write labels at 0, 1, 2 and so on; of very many, only every so-manyth."""
    names = [str(label) for label in labels]
    step = math.ceil(len(names) / _MAX_TICKS)
    shown = names[::step]
    size = "medium" if len(shown) <= 20 else "x-small"
    crowded = axis.axis_name == "x" and len(shown) * max(map(len, shown)) > 40
    axis.set_ticks(
        range(0, len(names), step), shown, fontsize=size, rotation=90 * crowded, **AS_TYPED
    )


def draw_matrix(
    ax: Any, values: NDArray[Any], rows: Iterable[Any], columns: Iterable[Any], **options: Any
) -> Any:
    """Draw a matrix in colours, with named rows and columns; return the image."""
    image = ax.imshow(values, aspect="auto", origin="upper", interpolation="nearest", **options)
    name_ticks(ax.yaxis, rows)
    name_ticks(ax.xaxis, columns)
    ax.grid(visible=False)
    return image


def write_cells(image: Any, texts: NDArray[Any]) -> None:
    """Write in the cells of a drawn matrix, in black or white as each one's colour needs."""
    colors = image.to_rgba(image.get_array())
    is_dark = (colors[..., :3] @ [0.3, 0.59, 0.11] < 0.5) & (colors[..., 3] > 0)
    for (row, column), text in np.ndenumerate(texts):
        if text:
            color = "white" if is_dark[row, column] else "black"
            image.axes.text(
                column, row, text, color=color, ha="center", va="center", fontsize="small"
            )


def draw_picture(ax: Any, pixels: NDArray[Any], title: Any) -> Any:
    """Draw a grey image from its darkest to its lightest level, without axes; return it."""
    ax.set_axis_off()
    ax.set_title(str(title), fontsize="small", **AS_TYPED)
    return ax.imshow(pixels, cmap="gray", origin="upper")
