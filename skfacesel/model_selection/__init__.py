"""Splitters and scores for recognition experiments."""

from skfacesel.model_selection._feret import FeretProtocol
from skfacesel.model_selection._match_curve import cumulative_match_curve
from skfacesel.model_selection._per_class import PerClassSplit

__all__ = ["FeretProtocol", "PerClassSplit", "cumulative_match_curve"]
