"""A multi-class classifier from binary ones, on a code that grows where classes are confused."""

import warnings
from numbers import Number
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.sparse import issparse
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassifierMixin, MetaEstimatorMixin
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.utils import Tags, check_consistent_length, get_tags, indexable
from sklearn.utils.validation import check_is_fitted, validate_data

from skfacesel._validation import (
    ParameterError,
    check_number,
    check_option,
    check_seed,
    encode_labels,
    naming_bad_column,
)
from skfacesel.classification import _codes, _decoding, _neighbor_vote
from skfacesel.classification._codes import Code
from skfacesel.classification._columns import Column, ColumnFitter, make_folds, score_columns
from skfacesel.classification._decoding import Floats, Indices
from skfacesel.classification._extension import Extender
from skfacesel.classification._starting_code import NAMED_CODES, named_code


class ECOCSeparabilityCoder(ClassifierMixin, MetaEstimatorMixin, BaseEstimator):
    """Classify with an error-correcting output code that grows where classes are confused.

    Each column of the code splits the classes in two and gets its own clone of ``estimator``.
    Starting from a short code, confusion-separability-extension (CSE) coding finds the most
    confused pair of classes that too few columns separate, adds a column for it, and repeats.

    Parameters
    ----------
    estimator : classifier, default=None
        The base learner, with ``decision_function`` or ``predict_proba``. It receives rows of
        ``X`` in the form given. None is an RBF SVM with ``C=10`` on scaled features.
    code : str or array-like of shape (n_classes, n_columns), default="cse"
        ``"cse"`` extends ``initial_code``. ``"compact"``, ``"ovr"``, ``"ovo"``,
        ``"dense_random"``, ``"exhaustive"`` and a matrix are used as they are. A matrix has a
        row for each class in sorted order, of -1, +1, and 0 to leave a class out of a column.
    initial_code : str or array-like of shape (n_classes, n_columns), default="compact"
        Where ``"cse"`` starts: any other value of ``code``.
    min_separability : int, default=3
        A pair of classes that this many columns separate gets no more.
    max_columns : int, default=None
        The most columns that the code may have, and the length of ``code="dense_random"``.
        With None, extension stops at as many columns as classes.
    decoding : {"loss", "hamming", "euclidean"}, default="loss"
        How the columns' scores are compared with the codewords. ``"loss"`` is the logistic loss
        of the scores, calibrated out of fold.
    n_neighbors : int, default=20
        With ``"loss"``, this many training rows with the most similar scores also vote.
        0 decodes by the codewords alone.
    cv : int, splitter, iterable of splits or None, default=3
        The folds that measure confusion and calibrate the columns. None saves their fits and
        uses the training scores, which mislead if the base learner overfits.
    random_state : int, RandomState or None, default=None
        Draws ``"dense_random"``. Nothing else here is random; seed the base learner itself.
    n_jobs : int, default=None
        How many columns and folds are fitted at once.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The sorted labels.
    code_book_ : ndarray of shape (n_classes, n_columns)
        The codewords, of -1, 0 and +1.
    estimators_ : list of n_columns classifiers
        Each was fitted with label 1 for its classes at +1, and 0 for those at -1.
    separability_matrix_ : ndarray of shape (n_classes, n_classes)
        The :func:`separability_matrix` of ``code_book_``.
    confusion_matrix_ : ndarray of shape (n_classes, n_classes)
        Held-out rows by true class (rows) and nearest codeword (columns).
    extensions_ : list of dict
        For each added column in order: the ``"pair"`` of labels that it was added for, their
        ``"confusion"`` (expected held-out errors) before it, and its index, ``"column"``.
    stop_reason_ : {"min_separability", "max_columns", "no_new_column", "fixed_code"}
        Why the code stopped growing.
    n_features_in_ : int
        The width of ``X``, if it is a table.
    feature_names_in_ : ndarray of shape (n_features,)
        The column names of ``X``, if it has any.

    Notes
    -----
    The loop follows Bautista, Pujol, Baró and Escalera (2011). How a new column is filled, the
    order of the compact code and the ``"loss"`` decoder are this library's own.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from skfacesel import ECOCSeparabilityCoder
    >>> X, y = load_iris(return_X_y=True)
    >>> model = ECOCSeparabilityCoder().fit(X, y)
    >>> model.code_book_.shape, model.extensions_[0]["pair"], model.stop_reason_
    ((3, 3), (1, 2), 'max_columns')
    >>> model.predict(X[[0, 50, 100]])
    array([0, 1, 2])
    """

    def __init__(
        self,
        estimator: Any = None,
        *,
        code: str | ArrayLike = "cse",
        initial_code: str | ArrayLike = "compact",
        min_separability: int = 3,
        max_columns: int | None = None,
        decoding: str = "loss",
        n_neighbors: int = 20,
        cv: Any = 3,
        random_state: int | np.random.RandomState | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.estimator = estimator
        self.code = code
        self.initial_code = initial_code
        self.min_separability = min_separability
        self.max_columns = max_columns
        self.decoding = decoding
        self.n_neighbors = n_neighbors
        self.cv = cv
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: ArrayLike) -> Self:
        """Build the code and fit a base learner to each of its columns.

        Parameters
        ----------
        X : array-like, sparse matrix or sequence of n_samples rows
            Anything that the base learner takes.
        y : array-like of shape (n_samples,)
            Class labels.

        Returns
        -------
        self
        """
        self._check_parameters()
        X = self._check_rows(X, reset=True)
        self.classes_, labels = encode_labels(y, owner=self)
        check_consistent_length(X, labels)
        extend = isinstance(self.code, str) and self.code == "cse"
        start = self._starting_code("initial_code" if extend else "code", X, labels)

        # Two classes have one column, whose base learner needs no decoder.
        self._decoding = self.decoding if len(self.classes_) > 2 else "hamming"
        vote = self._decoding == "loss" and self.n_neighbors > 0
        learner = self._base_learner(sparse=issparse(X))
        fitter = ColumnFitter(learner, X, labels, make_folds(self.cv, X, labels), vote, self.n_jobs)
        with naming_bad_column(X):
            columns = fitter.fit(list(start.T))
        self.extensions_: list[dict[str, Any]] = []
        self.stop_reason_ = self._extend(columns, fitter) if extend else "fixed_code"

        decision = self._adopt(columns, fitter.held_out_y, self._decoding)
        self.confusion_matrix_ = np.zeros((len(start), len(start)), dtype=np.int64)
        np.add.at(self.confusion_matrix_, (fitter.held_out_y, decision.argmax(axis=1)), 1)
        self.separability_matrix_ = _codes.separability_matrix(self.code_book_)
        self._kernel_labels = labels if get_tags(learner).input_tags.pairwise else None
        self._voters = self._enrol(columns, fitter, decision) if vote else None
        return self

    def decision_function(self, X: Any) -> Floats:
        """Score each class; the largest score is the prediction.

        Parameters
        ----------
        X : array-like, sparse matrix or sequence of n_samples rows
            Rows in the form given to ``fit``.

        Returns
        -------
        ndarray of shape (n_samples, n_classes), or (n_samples,) for two classes
            For two classes, the base learner's score, above 0 for ``classes_[1]``.
        """
        check_is_fitted(self, "confusion_matrix_")
        X = self._check_rows(X, reset=False)
        sides = None if self._kernel_labels is None else self.code_book_[self._kernel_labels]
        with naming_bad_column(X):
            scores = score_columns(self.estimators_, X, sides, n_jobs=self.n_jobs)
        if len(self.classes_) == 2:
            return scores[:, 0] * self.code_book_[1, 0]
        costs = _decoding.costs(scores, self.code_book_, self._decoding, self._calibration)
        votes = 0.0 if self._voters is None else _neighbor_vote.vote(scores, **self._voters)
        return self._offsets - costs + votes

    def predict(self, X: Any) -> NDArray[Any]:
        """Return the class with the largest score.

        Parameters
        ----------
        X : array-like, sparse matrix or sequence of n_samples rows
            Rows in the form given to ``fit``.

        Returns
        -------
        ndarray of shape (n_samples,)
            Labels from ``classes_``.
        """
        decision = self.decision_function(X)
        best = decision.argmax(axis=1) if decision.ndim == 2 else (decision > 0).astype(int)
        return self.classes_[best]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        learner = get_tags(self._base_learner()).input_tags
        for name in ("allow_nan", "pairwise", "positive_only", "sparse"):
            setattr(tags.input_tags, name, getattr(learner, name))
        tags.input_tags.sparse |= self.estimator is None
        return tags

    def _base_learner(self, *, sparse: bool = True) -> Any:
        if self.estimator is not None:
            return self.estimator
        # The kernel ignores the means in theory, but large ones drown it in rounding error.
        return make_pipeline(StandardScaler(with_mean=not sparse), SVC(C=10, gamma="auto"))

    def _check_parameters(self) -> None:
        learner = self._base_learner()
        scores = hasattr(learner, "decision_function") or hasattr(learner, "predict_proba")
        if isinstance(learner, type) or not scores:
            raise ParameterError(
                "estimator must be a classifier instance with decision_function or predict_proba; "
                f"got {learner!r}."
            )
        for name, options in ("code", ("cse", *NAMED_CODES)), ("initial_code", NAMED_CODES):
            if isinstance(value := getattr(self, name), str | Number | None):
                check_option(name, value, options)
        check_number("min_separability", self.min_separability, integer=True, at_least=1)
        check_number("max_columns", self.max_columns, integer=True, at_least=1, also=[None])
        check_option("decoding", self.decoding, ("loss", "hamming", "euclidean"))
        check_number("n_neighbors", self.n_neighbors, integer=True, at_least=0)
        check_seed(self.random_state)
        check_number("n_jobs", self.n_jobs, integer=True, also=[None])
        if isinstance(self.cv, str | Number):
            check_number("cv", self.cv, integer=True, at_least=2, also=[None])

    def _check_rows(self, X: Any, *, reset: bool) -> Any:
        """Make rows selectable and check a table's width; the base learner judges the values."""
        (X,) = indexable(X)
        if not (shape := X.shape if hasattr(X, "shape") else () if X is None else (len(X),)):
            raise ValueError(f"X must be a table or a sequence of rows; got {X!r}.")
        if shape[0] == 0:
            raise ValueError(f"X has 0 rows; {type(self).__name__} needs at least one.")
        if len(shape) == 2:
            validate_data(self, X, reset=reset, skip_check_array=True)
        elif reset:
            for stale in ("n_features_in_", "feature_names_in_"):
                self.__dict__.pop(stale, None)
        return X

    def _starting_code(self, name: str, X: Any, y: Indices) -> Code:
        value = getattr(self, name)
        if isinstance(value, str):
            # A random start is as short as can be, to leave the budget to the extension.
            length = self.max_columns if name == "code" else _codes.fewest_columns(int(y.max()) + 1)
            code = named_code(value, X, y, random_columns=length, random_state=self.random_state)
        else:
            code = _codes.check_code(value, self.classes_.tolist(), name)
        if self.max_columns is not None and code.shape[1] > self.max_columns:
            raise ValueError(
                f"{name} needs {code.shape[1]} columns for {len(code)} classes, "
                f"but max_columns is {self.max_columns}."
            )
        return code

    def _extend(self, columns: list[Column], fitter: ColumnFitter) -> str | None:
        """Add to ``columns`` and ``extensions_`` for as long as it is due; return why it ends."""
        n_classes, y = len(self.classes_), fitter.held_out_y
        extender = Extender(
            np.column_stack([column.signs for column in columns]),
            np.bincount(fitter.y),
            target=self.min_separability,
            budget=self.max_columns or n_classes,
        )
        while extender.stop_reason is None:
            chances = softmax(self._adopt(columns, y, "loss"), axis=1)
            confusion = _decoding.sum_by_class(chances, y, n_classes)
            proposals = extender.propose(self.code_book_, confusion)
            fitted = fitter.try_fit([proposal.column for proposal in proposals])
            for ((one, other), _), column in zip(proposals, fitted, strict=True):
                pair = tuple(self.classes_[[one, other]].tolist())
                if isinstance(column, ValueError):
                    message = f"The base learner refused a column for the classes {pair}: {column}"
                    warnings.warn(message, stacklevel=3)
                    continue
                errors = float(confusion[one, other] + confusion[other, one])
                self.extensions_.append({"pair": pair, "confusion": errors, "column": len(columns)})
                columns.append(column)
        return extender.stop_reason

    def _adopt(self, columns: list[Column], held_out_y: Indices, decoding: str) -> Floats:
        """Make ``columns`` the model, and return its decisions on the held-out rows."""
        self.code_book_ = np.column_stack([column.signs for column in columns])
        self.estimators_ = [column.estimator for column in columns]
        self._calibration = np.array([column.calibration for column in columns])
        scores = np.column_stack([column.held_out_scores for column in columns])
        costs = _decoding.costs(scores, self.code_book_, decoding, self._calibration)
        self._offsets = _decoding.class_offsets(costs, held_out_y) if decoding == "loss" else 0.0
        return self._offsets - costs

    def _enrol(
        self, columns: list[Column], fitter: ColumnFitter, decision: Floats
    ) -> dict[str, Any] | None:
        training = np.column_stack([column.training_scores for column in columns])
        held_out = np.column_stack([column.held_out_scores for column in columns])
        voters = _neighbor_vote.enrol(training, fitter.y, self.n_neighbors)
        harmful = _neighbor_vote.does_harm(voters, held_out, decision, fitter.held_out_y)
        return None if harmful else voters
