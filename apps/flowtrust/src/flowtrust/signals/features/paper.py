"""The paper's 12 features: simulatability, concentration and relevance."""

from emergence import concentration, rank_biased_overlap, ranking
from relevance_shapley import Explanation

from flowtrust.signals.layouts import Layouts, Pooling
from flowtrust.text.alignment import Grouping
from flowtrust.tracing.answerer import Answer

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
    return compare_layouts(Layouts.of(answer, pooling), relevance)


def compare_layouts(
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
    return {name: float(features[name]) for name in NAMES}
