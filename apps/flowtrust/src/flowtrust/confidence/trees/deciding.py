"""From the record of the model's own answer to its verdict. No language model runs here."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from flowtrust.confidence.risk import Risk
from flowtrust.confidence.scope import Traits
from flowtrust.confidence.trees.calibrator import Calibrator
from flowtrust.example import Example
from flowtrust.recipe import Recipe, answer_verifier
from flowtrust.record import Record
from flowtrust.verdict import Support, Verdict


def decide(
    calibrator: Calibrator,
    example: Example,
    record: Record,
    recipe: Recipe,
    risk: Risk | None = None,
    reasons: bool = True,
) -> Verdict:
    """With a `risk`, the verdict also has a decision. Without `reasons`, it is brief."""
    traits = Traits.of(example)
    caveats = *calibrator.unmeasured(traits, recipe), *_unlike(calibrator, record, recipe)
    verdict = verdict_of(calibrator, record, reasons)
    verdict = replace(verdict, calibrated=not caveats, caveats=caveats)
    return calibrator.decided(verdict, traits.form, risk) if risk else verdict


def _unlike(calibrator: Calibrator, record: Record, recipe: Recipe) -> Iterator[str]:
    """What only the record shows: other weights, or an answer of more tokens."""
    fitted = calibrator.recipe
    if not calibrator.differences(recipe) and fitted.dtype == recipe.dtype:
        for role, fingerprint in record.weights.items():
            if calibrator.weights.get(role, fingerprint) != fingerprint:
                name = answer_verifier() if role == "verifier" else getattr(recipe, role)
                yield f"The calibrator was fitted for other weights of '{name}'."
    if record.length > fitted.answer_room:
        yield (
            f"The calibrator was fitted on answers of up to {fitted.answer_room} tokens, and this "
            f"one has {record.length}."
        )


def verdict_of(calibrator: Calibrator, record: Record, reasons: bool = True) -> Verdict:
    """The trees' verdict, before their scope and any threshold are looked at."""
    table = calibrator.table([record])
    confidence = float(calibrator.probabilities([record], table)[0])
    features = dict(zip(calibrator.names, table[0].tolist(), strict=True))
    verdict = Verdict(
        record.answer, confidence, False, record.evidence, features, None, calibrator=calibrator.id
    )
    if not reasons:
        return verdict
    moves = zip(calibrator.names, calibrator.trees.contributions(table)[0].tolist(), strict=True)
    return replace(
        verdict,
        features={**record.features, **features},
        support=_support(calibrator, record, table),
        rivals=record.rivals,
        drivers=dict(sorted(moves, key=lambda move: -abs(move[1]))),
        votes=calibrator.votes(record),
        view=record.view,
    )


def _support(calibrator: Calibrator, record: Record, table: np.ndarray) -> Support:
    """Whether the passages support one answer, several, or none."""
    if record.disputed:
        return "several"
    if not record.grounded:
        return "none"
    if calibrator.answerability is None:
        return "one"
    return "one" if calibrator.answerability.predict(table)[0] else "none"
