"""The errors that are particular to this library."""


class InfeasibleError(ValueError):
    """No set of ``k`` features was found that meets the demands ``alpha`` and ``beta``.

    Parameters
    ----------
    message : str
        What was asked, and what to change.
    proved : bool, default=False
        Whether it is proved that no such set exists.
    feasible_k : int, default=None
        A size at which a set was found.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from skfacesel import AlphaBetaKSelector, InfeasibleError
    >>> try:
    ...     AlphaBetaKSelector(alpha=2, k=1).fit(*load_iris(return_X_y=True))
    ... except InfeasibleError as error:
    ...     print(error.proved, error.feasible_k)
    True 4
    """

    def __init__(self, message: str, proved: bool = False, feasible_k: int | None = None) -> None:
        super().__init__(message)
        self.proved = proved
        self.feasible_k = feasible_k
