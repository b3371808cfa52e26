"""From a trace to its record. Only `with_samples` runs a model."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from ambiguity import Candidate, Equivalence

from flowtrust.generated.evidence import evidence_of
from flowtrust.generated.features.grounding import grounding_features
from flowtrust.generated.features.layers import flow_readout, layer_readouts
from flowtrust.generated.features.paper import layouts_of, paper_features
from flowtrust.generated.features.probability import probability_features
from flowtrust.generated.features.samples import sample_features
from flowtrust.generated.rivals import agreeing, candidates_of, compare, is_grounded, rivals_of
from flowtrust.record import Layouts, Record
from flowtrust.report.view import View
from flowtrust.tracing.trace import AnswerTrace


def summarise(trace: AnswerTrace, pooling: str) -> Record:
    layouts, readouts = layouts_of(trace, pooling), layer_readouts(trace)
    if (paths := trace.flow.paths) is not None and paths.by_depth is not None:
        readouts["flow"] = flow_readout(trace, paths.by_depth)
    return Record(
        trace.answer,
        features_of(trace, layouts),
        readouts,
        evidence_of(trace),
        rivals_of(trace, compare(candidates_of(trace), agreeing)),
        is_grounded(trace),
        layouts,
        trace.relevance,
    )


def features_of(trace: AnswerTrace, layouts: Layouts | None) -> dict[str, float]:
    """Every scalar feature that needs no model call beyond the answer and its relevance."""
    branches = compare(trace.candidates)
    relevance = trace.relevance
    features = {
        **(paper_features(layouts, relevance) if layouts else {"relevance": relevance.score}),
        **probability_features(trace),
        **grounding_features(trace),
        "rivals_entropy": branches.semantic_entropy,
        "rivals_mass": sum(cluster.mass for cluster in branches.rivals(0)),
    }
    return {name: float(value) for name, value in features.items()}


def with_samples(record: Record, trace: AnswerTrace, equivalence: Equivalence) -> Record:
    """Add the samples' entropies, and find the rivals again with the samples among them."""
    drawn = [Candidate(text, sum(sample.log_probabilities)) for text, sample in trace.samples]
    return replace(
        record,
        features={**record.features, **sample_features(trace.samples, equivalence)},
        rivals=rivals_of(trace, compare([*candidates_of(trace), *drawn], equivalence)),
    )


def view_of(trace: AnswerTrace, decode: Callable[[list[int]], str]) -> View:
    prompt, flow = trace.prompt, trace.flow.paths
    assert flow is not None, "A view needs layouts."
    touched = {int(at) for edges in flow.edges for at in (*edges.source, *edges.target)}
    return View(
        prompt,
        trace.relevance,
        trace.answer_spans,
        trace.words.sum(trace.reads).astype(np.float32),
        trace.words.mean(flow.order[:, prompt.context_tokens].mean(0)),
        len(trace.readouts.hidden),
        flow.edges,
        {at: decode([prompt.tokens[at]]) for at in touched if at < len(prompt.tokens)},
    )
