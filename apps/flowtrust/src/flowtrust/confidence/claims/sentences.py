"""From the reading of a statement to the verdict on its sentence."""

from dataclasses import replace

from flowtrust.checking.record import Claim, Reading
from flowtrust.confidence.claims.checker import Checker
from flowtrust.verdict import Evidence, Sentence


def sentence_of(checker: Checker, claim: Claim, reading: Reading | None) -> Sentence:
    sentence = Sentence(
        claim.start, claim.end, claim.text, (), 1.0, "no_claim", (), claim.citations
    )
    if reading is None:
        return sentence
    sentence = replace(sentence, confidence=(probability := checker.probability(reading.odds)))
    if probability >= 0.5:
        # A right refusal has no source, and that of a short answer is a few words too.
        evidence = _exact(reading) if claim.short else reading.evidence
        return replace(
            sentence,
            state="supported",
            evidence=() if claim.kind == "refusal" else evidence,
            citations=reading.citations,
            disputed_by=reading.dispute,
        )
    if reading.contradicted:
        return replace(
            sentence, state="contradicted", evidence=_exact(reading), doubtful=reading.doubtful
        )
    return replace(
        sentence, state="unsupported", evidence=reading.evidence, doubtful=reading.doubtful
    )


def _exact(reading: Reading) -> tuple[Evidence, ...]:
    """The deciding words first, and then the sources that say more than those."""
    if (first := reading.instead) is None:
        return reading.evidence
    return first, *(one for one in reading.evidence if not _within(one, first))


def _within(inner: Evidence, outer: Evidence) -> bool:
    return inner.passage == outer.passage and outer.start <= inner.start <= inner.end <= outer.end
