"""Clusters of equal meaning, entropies and rivals among candidate answers."""

from ambiguity.analysis import Analysis, Candidate, Cluster, analyse
from ambiguity.entropy import regular_entropy
from ambiguity.equivalence import EntailmentEquivalence, Equivalence, StringEquivalence

__all__ = [
    "Analysis",
    "Candidate",
    "Cluster",
    "EntailmentEquivalence",
    "Equivalence",
    "StringEquivalence",
    "analyse",
    "regular_entropy",
]
