"""From an extraction and a calibrator to a verdict. No language model runs here."""

import warnings
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from flowtrust.confidence import folders
from flowtrust.confidence.calibrator import Detector
from flowtrust.errors import CalibrationWarning
from flowtrust.recipe import DEFAULT_MODEL, canonical
from flowtrust.signals.extractor import Extraction
from flowtrust.verdict import Decision, Support, Verdict

# The settings that change the features enough to spoil a calibration.
_MUST_MATCH = ("model", "template", "reranker", "keep", "budget", "strategy", "pooling")
_EQUIVALENT_METHODS = {"auto", "exact", "fast", "reference"}


class Decider:
    """A calibrator, and the recipe to extract with: its own, but for the settings given.

    With no calibrator it takes the one that ships for the model, or else the portable one.
    """

    def __init__(self, model: str | None, calibrator: str | Path | None, **settings: Any) -> None:
        given = {name: value for name, value in settings.items() if value is not None}
        if model is not None:
            given["model"] = canonical(model)
        if "reranker" in given:
            given["reranker"] = canonical(given["reranker"])
        shipped = folders.shipped_for(given.get("model", DEFAULT_MODEL))
        self.detector = folders.load(shipped if calibrator is None else Path(calibrator))
        fitted = self.detector.recipe
        given["thorough"] = fitted.thorough or given.get("thorough", False)
        self.recipe = replace(fitted, **given)
        self._differences = [
            name for name in _MUST_MATCH if getattr(fitted, name) != getattr(self.recipe, name)
        ]
        methods = {fitted.method, self.recipe.method}
        if len(methods) > 1 and not methods <= _EQUIVALENT_METHODS:
            self._differences.append("method")
        self._warned = False

    def decide(
        self, extraction: Extraction, max_risk: float | None = None, confidence_level: float = 0.9
    ) -> Verdict:
        detector = self.detector
        table = detector.table([extraction])
        confidence = float(detector.calibrator.predict_proba(table)[0, 1])
        moves = zip(
            detector.names, detector.calibrator.contributions(table)[0].tolist(), strict=True
        )
        self._warn_once()
        verdict = Verdict(
            answer=extraction.answer,
            confidence=confidence,
            calibrated=not self._differences,
            evidence=extraction.evidence,
            features={
                **extraction.features,
                **dict(zip(detector.names, table[0].tolist(), strict=True)),
            },
            support=support_of(detector, extraction, table),
            rivals=extraction.rivals,
            sentences=extraction.sentences,
            drivers=dict(sorted(moves, key=lambda move: -abs(move[1]))),
            votes=detector.votes(extraction),
        )
        if max_risk is None:
            return verdict
        guarantee = detector.guarantee(max_risk, confidence_level)
        if self._differences:
            reason = (
                "No threshold can be certified, because the calibrator was fitted for another "
                f"{self._differences[0]}; run `flowtrust fit`."
            )
            return replace(verdict, decision="abstain", guarantee=reason)
        decision: Decision = "accept" if guarantee.accepts(confidence) else "abstain"
        return replace(verdict, decision=decision, guarantee=guarantee.statement)

    def _warn_once(self) -> None:
        if self._differences and not self._warned:
            self._warned = True
            name = self._differences[0]
            fitted, used = (getattr(recipe, name) for recipe in (self.detector.recipe, self.recipe))
            warnings.warn(
                f"The calibrator was fitted for the {name} '{fitted}', not '{used}', so "
                "confidences are not calibrated; run `flowtrust fit` on your own rows.",
                CalibrationWarning,
                stacklevel=4,
            )


def support_of(
    detector: Detector, extraction: Extraction, table: np.ndarray | None = None
) -> Support:
    """Whether the passages support one answer, several, or none. `table` saves making it anew."""
    if not extraction.grounded:
        return "none"
    if any(rival.supported for rival in extraction.rivals):
        return "several"
    if detector.answerability is None:
        return "one"
    table = detector.table([extraction]) if table is None else table
    return "one" if detector.answerability.predict(table)[0] else "none"
