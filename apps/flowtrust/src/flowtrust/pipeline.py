"""The one way from examples to verdicts. Python, the commands and the demo all take it."""

import warnings
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cache, partial
from itertools import tee

from flowtrust.checking.record import Claim
from flowtrust.choosing import AUTO, verifier_for
from flowtrust.confidence.claims.checker import Checker
from flowtrust.confidence.claims.deciding import decide_checked
from flowtrust.confidence.claims.sentences import sentence_of
from flowtrust.confidence.folders import shipped_checker
from flowtrust.confidence.risk import Risk, checked_risk, unlike
from flowtrust.confidence.scorer import Scorer
from flowtrust.confidence.trees.barring import unless_barred
from flowtrust.confidence.trees.calibrator import Calibrator
from flowtrust.confidence.trees.deciding import decide
from flowtrust.errors import CalibrationWarning, FlowtrustError, blaming
from flowtrust.example import Example
from flowtrust.extractor import is_checked
from flowtrust.recipe import Detail, Recipe
from flowtrust.record import Record
from flowtrust.report.view import View
from flowtrust.runs.workers import RecordSource
from flowtrust.tracing.focus import focused
from flowtrust.verdict import Evidence, Sentence, Verdict

_OUTDATED = "An earlier release set this threshold, under other rules; fit the calibrator again."


class Pipeline:
    """Example -> prompt -> trace -> record, by the extractor; then record -> verdict."""

    def __init__(self, calibrator: Calibrator, extractor: RecordSource) -> None:
        assert calibrator.checker is not None, "`resolve` gives every calibrator one."
        self.calibrator, self.checker = calibrator, calibrator.checker
        self.extractor, self._warned = extractor, False
        self._shipped = cache(shipped_checker)

    def results(
        self,
        rows: Iterable[Example | FlowtrustError],
        max_risk: float | None = None,
        confidence_level: float = 0.9,
        detail: Detail = Detail.USUAL,
    ) -> Iterator[Verdict | FlowtrustError]:
        """A verdict or an error for each row, in order.

        Raises:
            FlowtrustError: No row could succeed, as when a model won't load.
        """
        risk, (ahead, behind) = risk_of(max_risk, confidence_level), tee(rows)
        for record, row in zip(self.extractor.extract(ahead, detail), behind, strict=True):
            if isinstance(record, FlowtrustError):
                yield record
                continue
            assert isinstance(row, Example)
            try:
                verdict = self.drawable(row, record, risk, detail)
            except FlowtrustError as error:
                yield error.about(row.id)
            else:
                yield verdict

    def drawable(
        self, example: Example, record: Record, risk: Risk | None, detail: Detail
    ) -> Verdict:
        """The verdict, with what a report needs if a view was asked for."""
        verdict = self.verdict(example, record, risk, Detail.REASONS in detail)
        if Detail.VIEW not in detail:
            return verdict
        view = verdict.view and replace(verdict.view, model=self.extractor.recipe.model)
        follow = cache(partial(self._view, example)) if is_checked(example, detail) else None
        return replace(verdict, view=view, follow=follow, example=example)

    def _view(self, example: Example, sentence: Sentence) -> View | None:
        """None if it can't be traced, as when its source is too long for the model."""
        row = focused(example, sentence.text, [span.passage for span in sentence.evidence])
        [record] = self.extractor.extract([row], Detail.LAYOUTS | Detail.VIEW)
        if not isinstance(record, Record) or record.view is None:
            return None
        return replace(record.view, model=self.extractor.recipe.model, start=sentence.start)

    def verdict(
        self, example: Example, record: Record, risk: Risk | None, reasons: bool
    ) -> Verdict:
        """A sentence checker judges supplied answers and long ones; the trees judge the rest."""
        calibrator, recipe = self.calibrator, self.extractor.recipe
        scorer: Scorer = calibrator
        verdict_on = partial(decide, calibrator)
        if record.check:
            scorer, recipe = self._reader(replace(example, answer=record.answer))
            verdict_on = partial(decide_checked, scorer)
        with blaming("calibrator"):
            verdict = verdict_on(example, record, recipe, risk, reasons)
        if calibrator.outdated and verdict.grounds and scorer.id == calibrator.id:
            verdict = replace(verdict, guarantee=f"{verdict.guarantee} {_OUTDATED}")
        if example.answer is None:
            verdict = unless_barred(verdict, example, record, recipe)
        if not self._warned and (differences := scorer.differences(recipe)):
            self._warned, fitted = True, unlike(differences, scorer.recipe, recipe)[0][:-1]
            advice = "so confidences are not calibrated; run `flowtrust fit` on your own rows."
            warnings.warn(f"{fitted}, {advice}", CalibrationWarning, stacklevel=5)
        sentences = tuple(_named(example, sentence) for sentence in verdict.sentences)
        return replace(verdict, evidence=_with_ids(example, *verdict.evidence), sentences=sentences)

    def sentence(self, example: Example, claim: Claim) -> Sentence:
        """The verdict on one statement, as it will stand in the whole answer's."""
        with blaming("calibrator"):
            checker, _ = self._reader(example)
            return _named(example, sentence_of(checker, claim, checker.read(claim)))

    def _reader(self, example: Example) -> tuple[Checker, Recipe]:
        """The checker for this example, and the recipe with the verifier that read it."""
        recipe = self.extractor.recipe
        if recipe.verifier != AUTO:
            return self.checker, recipe
        name = verifier_for(AUTO, [example])
        return self._shipped(name), replace(recipe, verifier=name)


def risk_of(max_risk: float | None, confidence_level: float) -> Risk | None:
    with blaming("bad_input"):
        return None if max_risk is None else checked_risk(max_risk, confidence_level)


def _named(example: Example, sentence: Sentence) -> Sentence:
    dispute = sentence.disputed_by and _with_ids(example, sentence.disputed_by)[0]
    return replace(sentence, evidence=_with_ids(example, *sentence.evidence), disputed_by=dispute)


def _with_ids(example: Example, *evidence: Evidence) -> tuple[Evidence, ...]:
    ids = example.passage_ids
    return tuple(replace(one, passage_id=ids[one.passage]) for one in evidence) if ids else evidence
