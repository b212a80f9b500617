"""Displays of fitted estimators, in scikit-learn's manner. Drawing needs matplotlib."""

from skfacesel.plotting._code_book import CodeBookDisplay
from skfacesel.plotting._cut_points import CutPointDisplay
from skfacesel.plotting._feature_map import FeatureMapDisplay
from skfacesel.plotting._gallery import GalleryDisplay
from skfacesel.plotting._match_curve import MatchCurveDisplay
from skfacesel.plotting._pair_coverage import PairCoverageDisplay
from skfacesel.plotting._search_scores import SearchScoreDisplay
from skfacesel.plotting._weights import WeightDisplay

__all__ = [
    "CodeBookDisplay",
    "CutPointDisplay",
    "FeatureMapDisplay",
    "GalleryDisplay",
    "MatchCurveDisplay",
    "PairCoverageDisplay",
    "SearchScoreDisplay",
    "WeightDisplay",
]
