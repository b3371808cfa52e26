"""From a checked answer's record to its verdict."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from flowtrust.checking.record import Check
from flowtrust.confidence.claims.checker import Checker, is_eligible
from flowtrust.confidence.claims.sentences import sentence_of
from flowtrust.confidence.risk import Risk, decided
from flowtrust.confidence.scope import Traits
from flowtrust.confidence.scorer import DISPUTED, SEEMS_CUT_OFF
from flowtrust.example import Example
from flowtrust.recipe import Recipe
from flowtrust.record import Record
from flowtrust.verdict import Evidence, Sentence, Support, Verdict

_MOST_SPANS = 5


def decide_checked(
    checker: Checker,
    example: Example,
    record: Record,
    recipe: Recipe,
    risk: Risk | None = None,
    reasons: bool = True,
) -> Verdict:
    """With a `risk`, the verdict also has a decision. Without `reasons`, it is brief."""
    check = record.check
    assert check is not None
    readings = [*map(checker.read, check.claims)]
    sentences = tuple(map(partial(sentence_of, checker), check.claims, readings))
    traits, kinds = Traits.of(example, check), {claim.kind for claim in check.claims}
    unmeasured = checker.unmeasured(traits, recipe)
    confidence = checker.probability(checker.odds(check, readings))
    if kinds <= {"no_claim"}:
        confidence, unmeasured = 0.0, ["The answer says nothing that can be checked."]
    elif not example.retrieved:
        confidence, unmeasured = float(all(x is None or x.odds > 0 for x in readings)), []
    elif "claim" not in kinds and not example.question.strip():
        unmeasured.append("A refusal can't be judged without its question.")
    weakest = min(filter(None, readings), key=lambda one: one.odds, default=None)
    verdict = Verdict(
        record.answer,
        confidence,
        not unmeasured,
        _evidence(sentences),
        {**record.features, **(weakest.features if weakest else {})},
        _support(checker, example, check, sentences) if reasons else None,
        record.rivals,
        sentences,
        caveats=(*unmeasured, *_remarks(example, check, sentences)),
        calibrator=checker.id,
        view=record.view,
    )
    if risk is None:
        return verdict
    if not example.retrieved and not unmeasured:
        rule = "Nothing was retrieved, so a refusal is right and any claim is unsupported."
        return decided(verdict, confidence == 1, rule)
    return checker.decided(verdict, traits.form, risk, is_eligible(check, readings, confidence))


def _evidence(sentences: Sequence[Sentence]) -> tuple[Evidence, ...]:
    """Each claim has an equal share. Of one claim's spans, the order is kept."""
    some = [sentence.evidence for sentence in sentences if sentence.evidence]
    if len(some) == 1:
        return some[0]
    shares: dict[Evidence, float] = {}
    for span in (span for spans in some for span in spans):
        place = replace(span, score=0)
        shares[place] = shares.get(place, 0) + span.score / len(some)
    best = sorted(shares, key=lambda place: -shares[place])[:_MOST_SPANS]
    return tuple(replace(place, score=shares[place]) for place in best)


def _support(
    checker: Checker, example: Example, check: Check, sentences: Sequence[Sentence]
) -> Support:
    """What the passages offer. A wrong answer says nothing about that, so the question is asked."""
    if any(sentence.disputed_by for sentence in sentences):
        return "several"
    claims = (
        one for one, claim in zip(sentences, check.claims, strict=True) if claim.kind == "claim"
    )
    if any(sentence.state in ("supported", "contradicted") for sentence in claims):
        return "one"
    answerable = checker.answerable(check) if example.retrieved else -np.inf
    return "none" if answerable is not None and answerable < 0 else "one"


def _remarks(example: Example, check: Check, sentences: Sequence[Sentence]) -> list[str]:
    """What a reader should know, though it leaves the calibration alone."""
    marks = [
        (one.text, one.passage)
        for sentence in sentences
        for one in sentence.citations
        if one.passage is None or (sentence.state == "supported" and not one.supports)
    ]
    remarks = {
        "Nothing was retrieved.": not example.retrieved,
        SEEMS_CUT_OFF: check.cut_off,
        DISPUTED: any(one.disputed_by for one in sentences),
        f"The first {check.turns_left_out} turns of the history did not fit, and were not read.": (
            check.turns_left_out
        ),
    }
    for text, passage in marks:
        fault = "no passage" if passage is None else "a passage that does not support its sentence"
        remarks[f"The citation {text} names {fault}."] = True
    return [remark for remark, holds in remarks.items() if holds]
