"""The paper's 12 features: simulatability, concentration and relevance."""

import numpy as np
from emergence import concentration, rank_biased_overlap, ranking
from relevance_shapley import Explanation

from flowtrust.record import Layouts
from flowtrust.text.alignment import Grouping
from flowtrust.tracing.trace import AnswerTrace

_LAYOUTS = ("contribution", "principal")
PAPER_FEATURES = (
    *(
        f"simulatability_{flow}_{granularity}"
        for flow in ("emergence", *_LAYOUTS)
        for granularity in ("token", "word", "phrase")
    ),
    *(f"concentration_{layout}" for layout in _LAYOUTS),
    "relevance",
)


def layouts_of(trace: AnswerTrace, pooling: str) -> Layouts | None:
    """Pool the answer's tokens. The paper takes their mean, and its authors' code the maximum."""
    flow, prompt = trace.flow.paths, trace.prompt
    if flow is None:
        return None
    own, pool = np.s_[:, prompt.context_tokens], np.mean if pooling == "mean" else np.max
    return Layouts(
        prompt.context_spans,
        flow.order[own].mean(0),
        pool(flow.contribution[own], axis=0),
        pool(flow.principal[own], axis=0),
        trace.read,
    )


def paper_features(
    flow: Layouts, relevance: Explanation, persistence: float = 0.7
) -> dict[str, float]:
    """The 12 features from stored layouts, so that they can meet another reranker's relevance."""
    tokens, order = flow.tokens, flow.order
    layouts = {name: getattr(flow, name) for name in _LAYOUTS}
    features = {f"concentration_{name}": concentration(layout) for name, layout in layouts.items()}
    features["relevance"] = relevance.score
    for granularity, spans in (
        ("token", None),
        ("word", relevance.spans),
        ("phrase", relevance.phrases),
    ):
        if spans is None:
            flows, relevant = {"emergence": -order, **layouts}, relevance.over(tokens)
        else:
            groups, relevant = Grouping(tokens, spans), relevance.over(spans)
            flows = {name: groups.sum(layout) for name, layout in layouts.items()}
            flows["emergence"] = -groups.mean(order)
        # Rounded, so that values which are equal but for rounding error tie and keep their order.
        reference = ranking(relevant.round(6))
        for name, values in flows.items():
            overlap = rank_biased_overlap(ranking(values), reference, persistence)
            features[f"simulatability_{name}_{granularity}"] = overlap
    return {name: float(features[name]) for name in PAPER_FEATURES}
