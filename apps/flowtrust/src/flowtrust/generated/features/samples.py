"""Entropies of ten samples: the costly signals, and the sampling baselines."""

from collections.abc import Sequence
from statistics import fmean

from ambiguity import Candidate, Equivalence, analyse, regular_entropy
from flow_attrib import Continuation

_NAMES = ("regular_entropy", "semantic_entropy")


def sample_features(
    samples: Sequence[tuple[str, Continuation]], equivalence: Equivalence
) -> dict[str, float]:
    """Regular entropy (Malinin and Gales 2021) and semantic entropy (Kuhn et al. 2023)."""
    # An empty sample has no token to take the mean over.
    drawn = [Candidate(text, fmean(s.log_probabilities)) for text, s in samples if s.tokens]
    if not drawn:
        return dict.fromkeys(_NAMES, 0.0)
    return {
        "regular_entropy": regular_entropy([candidate.log_probability for candidate in drawn]),
        "semantic_entropy": analyse(drawn, equivalence).semantic_entropy,
    }
