"""Emergence order and principal flow of contribution matrices, and measures of layouts."""

from emergence.concentration import concentration
from emergence.order import Emergence, PrincipalFlow, auto_emergence
from emergence.overlap import rank_biased_overlap, ranking

__all__ = [
    "Emergence",
    "PrincipalFlow",
    "auto_emergence",
    "concentration",
    "rank_biased_overlap",
    "ranking",
]
