"""The paper's 12 features: simulatability, concentration and relevance."""

from typing import Literal, TypeAlias

import numpy as np
from emergence import concentration, rank_biased_overlap, ranking
from relevance_shapley import Explanation

from flowtrust.alignment import Grouping
from flowtrust.answering import Answer

# How layouts combine over an answer's tokens: the paper takes the mean, its code the maximum.
Pooling: TypeAlias = Literal["mean", "max"]

_LAYOUTS = ("contribution", "principal")
NAMES = (
    *(
        f"simulatability_{flow}_{granularity}"
        for flow in ("emergence", *_LAYOUTS)
        for granularity in ("token", "word", "phrase")
    ),
    *(f"concentration_{layout}" for layout in _LAYOUTS),
    "relevance",
)


def paper_features(
    answer: Answer, relevance: Explanation, pooling: Pooling = "mean"
) -> dict[str, float]:
    context, tokens = answer.prompt.context_tokens, answer.prompt.context_spans
    pool = np.mean if pooling == "mean" else np.max
    order = answer.flow.order[:, context].mean(0)
    layouts = {name: pool(getattr(answer.flow, name)[:, context], axis=0) for name in _LAYOUTS}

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
            overlap = rank_biased_overlap(ranking(values), reference)
            features[f"simulatability_{name}_{granularity}"] = overlap
    return {name: float(features[name]) for name in NAMES}
