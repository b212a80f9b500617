"""Splitters and scores for recognition experiments."""

from skfacesel.model_selection._per_class import PerClassSplit

__all__ = ["PerClassSplit"]
