"""Named numbers about an answer. A name's first word is its group."""

from ambiguity import Analysis

from flowtrust.signals.features.grounding import grounding_features
from flowtrust.signals.features.paper import paper_features
from flowtrust.signals.features.probability import probability_features
from flowtrust.signals.layouts import Pooling
from flowtrust.signals.span import Observation

# Part of a run's key. Raise it when a row gains a signal, so that older rows are not reused.
# A stored calibrator reads features by name, so a name must keep its meaning for good.
VERSION = 2


def one_pass_features(seen: Observation, analysis: Analysis, pooling: Pooling) -> dict[str, float]:
    """Every scalar feature that needs no model call beyond the answer and its relevance."""
    features = {
        **paper_features(seen.answer, seen.relevance, pooling),
        **probability_features(seen.answer),
        **grounding_features(seen),
        "rivals_entropy": analysis.semantic_entropy,
        "rivals_mass": sum(cluster.mass for cluster in analysis.rivals(0)),
    }
    return {name: float(value) for name, value in features.items()}
