"""From the probes' scores to the reading of a statement."""

from dataclasses import dataclass, replace

import numpy as np

from flowtrust.checking.probes.scorer import Scorer
from flowtrust.checking.record import Check, Claim, Reading
from flowtrust.checking.signals import Signals
from flowtrust.verdict import Doubt

# A word is doubtful if it is doubted at least this much, relative to the most doubted one.
_NEARLY = 0.6


@dataclass(frozen=True, eq=False)
class Probes:
    """`questions` scores a question as a claim, which is "supported" if the passages answer it."""

    claims: Scorer
    questions: Scorer | None

    def answerable(self, check: Check) -> float | None:
        """The log-odds that some part answers the question, if that can be told."""
        if self.questions is None or not check.asked:
            return None
        return float(self.questions.scores(check.asked)[0].max())

    def reading(self, claim: Claim) -> Reading | None:
        """Against the part that supports it best. None if it claims nothing."""
        if claim.kind != "claim":
            return None
        if not claim.signals:  # nothing was retrieved
            return Reading(-np.inf, doubtful=(Doubt(claim.start, claim.end, claim.text, 1.0),))
        odds, every = self.claims.scores(claim.signals)
        signals, doubts = claim.signals[int(odds.argmax())], every[int(odds.argmax())]
        chosen, contradicted = (
            np.flatnonzero(doubts >= _NEARLY * doubts.max()),
            is_contradiction(signals),
        )
        # The doubt spreads to a wrong word's neighbours, which the source has too.
        new = chosen[signals.word_features["wording_in_first"][chosen] == 0]
        others = (signals.counterparts[at] for at in chosen[np.argsort(-doubts[chosen])])
        best = max((one.score for one in signals.evidence), default=0)
        # A cited passage may lie in another part than the one that supports the claim best.
        backed = zip(*(part.citations for part in claim.signals), strict=True)
        return Reading(
            float(odds.max()),
            contradicted,
            _doubts(claim, signals, doubts, new if contradicted and len(new) else chosen),
            signals.evidence,
            next((replace(one, score=best) for one in others if one and contradicted), None),
            tuple(max(same, key=lambda one: one.supports) for same in backed),
            signals.dispute,
            signals.features,
        )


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
