"""The scalars of a statement and of its words. A name starts with the signal that it is from."""

import numpy as np
from numpy.typing import ArrayLike

from flowtrust.checking.probes.sources import Match
from flowtrust.models.entailment import Inference
from flowtrust.text.terms import NEGATIONS

_SHAPES = ("number", "name", "negation")


def word_features(match: Match) -> dict[str, np.ndarray]:
    """A value for each content word."""
    named = {**_wording(match), **_probability(match), **_flow(match)}
    return {name: np.asarray(values, np.float32) for name, values in named.items()}


def statement_features(
    match: Match, words: dict[str, np.ndarray], inference: Inference, relevance: tuple[float, float]
) -> dict[str, float]:
    """`relevance` is the reranker's score for the first source, and for the likeliest answer."""
    part, first = match.part, match.sources[0]
    source_keys = [part.terms.keys[at] for at in np.flatnonzero(part.unit_of == first)]
    ours, theirs = (not NEGATIONS.isdisjoint(keys) for keys in (match.terms.keys, source_keys))
    asked = match.held_of_question.mean(0)
    named = {f"{name}_mean": values.mean() for name, values in words.items()}
    for shape in ("number", "name"):
        for place in ("context", "sources", "first"):
            missing = words[f"wording_{shape}"] * (1 - words[f"wording_in_{place}"])
            named[f"wording_{shape}_not_in_{place}"] = missing.max()
    named |= {
        "wording_new": np.log1p((1 - words["wording_in_context"]).sum()),
        "wording_replaced": words["wording_replaces"].max(),
        "wording_best_unit": match.coverage.max(),
        "wording_negation_added": ours and not theirs,
        "wording_negation_dropped": theirs and not ours,
        "wording_sources": len(match.sources),
        "wording_asked_in_first": asked[first],
        "wording_asked_elsewhere": asked.max() - asked[first],
        "wording_asked_in_context": match.held_of_question.any(1).mean(),
        "probability_least": words["probability_written"].min(),
        "probability_widest_gap": words["probability_copy_gap"].max(),
        "flow_first": match.unit_flow[first],
        "flow_peak": match.unit_flow.max(),
        "entailment_entails": inference.entails,
        "entailment_contradicts": inference.contradicts,
        "relevance_first": relevance[0],
        "relevance_best": relevance[1],
        "form_short": match.short,
        "form_length": np.log(len(match.terms.keys)),
    }
    return {name: float(value) for name, value in named.items()}


def _wording(match: Match) -> dict[str, ArrayLike]:
    terms, part, keys = match.terms, match.part, set(match.part.terms.keys)
    runs = np.array([_runs(match, at) for at in terms.content])
    in_first = match.held[:, match.sources[0]]
    return {
        "wording_exact": np.array([terms.keys[at] in keys for at in terms.content]),
        "wording_in_context": match.held.any(1),
        "wording_in_sources": match.held[:, match.sources].any(1),
        "wording_in_first": in_first,
        "wording_in_question": np.array([terms.stems[at] in match.asked for at in terms.content]),
        "wording_repeats": np.log1p(
            [len(part.places.get(terms.stems[at], ())) for at in terms.content]
        ),
        "wording_run_before": runs[:, 0],
        "wording_run_after": runs[:, 1],
        "wording_replaces": np.array([slots(match, at).max() for at in terms.content]),
        **{
            f"wording_{shape}": np.array([terms.shape(at) == shape for at in terms.content])
            for shape in _SHAPES
        },
    }


def _runs(match: Match, word: int) -> tuple[int, int]:
    """The most neighbours, up to three on each side, that the word also has in the part."""
    places = match.part.places.get(match.terms.stems[word], [])
    sides = [(_shared(match, word, at, -1), _shared(match, word, at, 1)) for at in places]
    return max(sides, key=sum, default=(0, 0))


def slots(match: Match, word: int) -> np.ndarray:
    """For each word of the part, how many more of this word's neighbours it has than any copy."""
    stems, fits = match.terms.stems, np.zeros(len(match.part.stems))
    for step in (-1, 1):
        if 0 <= word + step < len(stems):
            for neighbour in match.part.places.get(stems[word + step], ()):
                if 0 <= (at := neighbour - step) < len(fits):
                    fits[at] += _shared(match, word, at, step)
    return np.asarray((fits - sum(_runs(match, word))).clip(0))


def _shared(match: Match, word: int, at: int, step: int) -> int:
    ours, theirs = match.terms.stems, match.part.terms.stems
    for count in range(3):
        word, at = word + step, at + step
        if not (0 <= word < len(ours) and 0 <= at < len(theirs)) or ours[word] != theirs[at]:
            return count
    return 3


def _probability(match: Match) -> dict[str, np.ndarray]:
    written, top, rival, copying = match.read.reading.log_probabilities.T.clip(-20)
    own, first = match.tokens > 0, (match.tokens > 0).argmax(1)

    def most(values: np.ndarray) -> np.ndarray:
        return np.asarray(np.where(own, values, -20).max(1))

    return {
        "probability_written": -most(-written),
        "probability_first": written[first],
        "probability_top": top[first],
        "probability_top_gap": most(top - written),
        "probability_copy_gap": most(rival - written),
        "probability_rival": rival[first],
        "probability_copying": copying[first],
        "probability_tokens": np.log1p(own.sum(1)),
    }


def _flow(match: Match) -> dict[str, np.ndarray]:
    part, named = match.part, dict[str, np.ndarray]()
    stems = np.array([match.terms.stems[at] for at in match.terms.content], object)
    same, in_first = stems[:, None] == part.stems, part.unit_of == match.sources[0]
    for side, flow in zip(("before", "after"), match.flow, strict=True):
        total = flow.sum(1) + 1e-6
        named |= {
            f"flow_{side}": np.log(total + 1e-3),
            f"flow_{side}_same": (flow * same).sum(1) / total,
            f"flow_{side}_other": (flow * ~same).max(1) / total,
            f"flow_{side}_first": flow[:, in_first].sum(1) / total,
        }
    return named
