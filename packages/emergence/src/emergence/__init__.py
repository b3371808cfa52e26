"""Emergence order and principal flow of contribution matrices, and measures of layouts."""

from emergence.concentration import concentration
from emergence.order import Emergence, PrincipalFlow, auto_emergence, auto_emergences
from emergence.overlap import rank_biased_overlap, ranking

__all__ = [
    "Emergence",
    "PrincipalFlow",
    "auto_emergence",
    "auto_emergences",
    "concentration",
    "rank_biased_overlap",
    "ranking",
]
