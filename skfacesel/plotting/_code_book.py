"""An output code, beside how well it separates the classes and how they are confused."""

from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from skfacesel.plotting._display import Display, draw_matrix, room_for, write_cells
from skfacesel.plotting._steps import find_step

_MAX_WRITTEN = 15


class CodeBookDisplay(Display):
    """Show a code book, its separability matrix and the confusion matrix side by side.

    In the code book +1 is red, -1 blue and 0 white, and a line parts the starting code from the
    added columns. In the confusion matrix only the errors are coloured.

    Parameters
    ----------
    code_book : ndarray of shape (n_classes, n_columns)
        The codewords.
    separability, confusion : ndarray of shape (n_classes, n_classes)
        The number of columns between each two classes, and of rows by true and decoded class.
    classes : ndarray of shape (n_classes,)
        The labels.
    n_added : int, default=0
        How many of the last columns were added to the starting code.

    Attributes
    ----------
    figure_, ax_, axes_
        The figure, its first panel and all three panels.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from skfacesel import ECOCSeparabilityCoder
    >>> from skfacesel.plotting import CodeBookDisplay
    >>> model = ECOCSeparabilityCoder().fit(*load_iris(return_X_y=True))
    >>> CodeBookDisplay.from_estimator(model).n_added
    1
    """

    def __init__(
        self,
        *,
        code_book: NDArray[Any],
        separability: NDArray[Any],
        confusion: NDArray[Any],
        classes: NDArray[Any],
        n_added: int = 0,
    ) -> None:
        self.code_book = code_book
        self.separability = separability
        self.confusion = confusion
        self.classes = classes
        self.n_added = n_added

    @classmethod
    def from_estimator(cls, estimator: Any, *, ax: Any = None) -> Self:
        """Draw a fitted code, with its out-of-fold confusion.

        Parameters
        ----------
        estimator : fitted ECOCSeparabilityCoder or Pipeline
            The classifier, or a pipeline that ends in it.
        ax : matplotlib Axes or array-like of Axes, default=None
            See `plot`.

        Returns
        -------
        CodeBookDisplay
        """
        coder = find_step(estimator, "separability_matrix_", "an ECOCSeparabilityCoder").step
        return cls(
            code_book=coder.code_book_,
            separability=coder.separability_matrix_,
            confusion=coder.confusion_matrix_,
            classes=coder.classes_,
            n_added=len(coder.extensions_),
        ).plot(ax)

    def _layout(self) -> tuple[int, int, tuple[float, float]]:
        side = min(2.6 + 0.1 * len(self.classes), 5) + room_for(self.classes)
        return 3, 3, (side, side)

    def _draw(self) -> None:
        code, separability, confusion = self.axes_
        self._draw_code(code)
        separability.set_title("Separability")
        self._draw_counts(separability, self.separability, self.separability, "Greens")
        confusion.set(title="Confusion", xlabel="Decoded class", ylabel="True class")
        errors = self.confusion - np.diag(np.diag(self.confusion))
        self._draw_counts(confusion, errors, self.confusion, "Oranges")

    def _draw_code(self, ax: Any) -> None:
        n_columns = self.code_book.shape[1]
        image = draw_matrix(
            ax, self.code_book, self.classes, range(n_columns), cmap="RdBu_r", vmin=-1.5, vmax=1.5
        )
        ax.set(title="Code book", xlabel="Column", ylabel="Class")
        if max(self.code_book.shape) <= _MAX_WRITTEN:
            signs = np.array(["\N{MINUS SIGN}", "", "+"])
            write_cells(image, signs[self.code_book.astype(int) + 1])
        if self.n_added:
            ax.axvline(n_columns - self.n_added - 0.5, color="black", linewidth=2)
            ax.set_xlabel(f"Column ({n_columns - self.n_added} at the start, {self.n_added} added)")

    def _draw_counts(self, ax: Any, shades: NDArray[Any], counts: NDArray[Any], cmap: str) -> None:
        image = draw_matrix(
            ax, shades, self.classes, self.classes, cmap=cmap, vmin=0, vmax=max(shades.max(), 1)
        )
        if len(self.classes) <= _MAX_WRITTEN:
            write_cells(image, np.where(counts > 0, counts.astype(str), ""))
        else:
            self.figure_.colorbar(image, ax=ax)
