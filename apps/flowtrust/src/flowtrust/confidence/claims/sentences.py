"""From a scored claim to the verdict on its sentence."""

from dataclasses import replace

import numpy as np

from flowtrust.confidence.claims.checker import Scored
from flowtrust.signals.claims.record import Claim, Signals
from flowtrust.verdict import Doubt, Evidence, Sentence

# A word is doubtful if it is doubted at least this much, relative to the most doubted one.
_NEARLY = 0.6


def sentence_of(claim: Claim, scored: Scored, probability: float) -> Sentence:
    sentence = Sentence(
        claim.start, claim.end, claim.text, (), probability, "no_claim", (), claim.citations
    )
    if claim.kind != "claim":
        return sentence
    if (signals := scored.signals) is None:
        whole = Doubt(claim.start, claim.end, claim.text, 1.0)
        return replace(sentence, state="unsupported", doubtful=(whole,))
    if probability >= 0.5:
        # A cited passage may lie in another part than the one that supports the claim best.
        backed = zip(*(part.citations for part in claim.signals), strict=True)
        return replace(
            sentence,
            state="supported",
            evidence=signals.evidence,
            citations=tuple(max(same, key=lambda one: one.supports) for same in backed),
            disputed_by=signals.dispute,
        )
    chosen = np.flatnonzero(scored.doubts >= _NEARLY * scored.doubts.max())
    doubtful = _doubts(claim, signals, scored.doubts, chosen)
    if not is_contradiction(signals):
        return replace(sentence, state="unsupported", evidence=signals.evidence, doubtful=doubtful)
    # The doubt spreads to a wrong word's neighbours, which the source has too.
    if len(new := chosen[signals.word_features["wording_in_first"][chosen] == 0]):
        doubtful = _doubts(claim, signals, scored.doubts, new)
    instead = (signals.counterparts[at] for at in chosen[np.argsort(-scored.doubts[chosen])])
    best = max((one.score for one in signals.evidence), default=0)
    first = [replace(one, score=best) for one in instead if one is not None][:1]
    evidence = *first, *(one for one in signals.evidence if not first or not _within(one, first[0]))
    return replace(sentence, state="contradicted", evidence=evidence, doubtful=doubtful)


def is_contradiction(signals: Signals) -> bool:
    """Whether an unsupported statement's source is on the same matter, and says otherwise."""
    features = signals.features
    shared = features["wording_in_sources_mean"]
    if features["form_short"]:
        shared = max(shared, features["wording_asked_in_first"])
    return shared >= 0.5 and features["entailment_contradicts"] > 0


def _doubts(
    claim: Claim, signals: Signals, scores: np.ndarray, chosen: np.ndarray
) -> tuple[Doubt, ...]:
    """Neighbouring doubtful words make one span."""
    doubts = []
    for run in np.split(chosen, np.flatnonzero(np.diff(chosen) > 1) + 1):
        start, end = signals.words[run[0]][0], signals.words[run[-1]][1]
        text = claim.text[start - claim.start : end - claim.start]
        doubts.append(Doubt(start, end, text, float(scores[run].max())))
    return tuple(doubts)


def _within(inner: Evidence, outer: Evidence) -> bool:
    return inner.passage == outer.passage and outer.start <= inner.start <= inner.end <= outer.end
