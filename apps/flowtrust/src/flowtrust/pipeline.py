"""The one way from examples to verdicts. Python, the commands and the demo all take it."""

import warnings
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cache, partial
from itertools import tee

from flowtrust.checking.record import Claim
from flowtrust.confidence.barring import (
    as_cut_off,
    as_disputed,
    reached_limit,
    unless_echoed,
    unless_empty,
)
from flowtrust.confidence.calibrator import Calibrator
from flowtrust.confidence.claims.checker import Checker
from flowtrust.confidence.claims.deciding import decide_checked
from flowtrust.confidence.claims.sentences import sentence_of
from flowtrust.confidence.deciding import decide
from flowtrust.confidence.risk import Risk, checked_risk, unlike
from flowtrust.confidence.scope import Traits
from flowtrust.errors import CalibrationWarning, FlowtrustError, blaming
from flowtrust.example import Example
from flowtrust.recipe import Detail
from flowtrust.report.view import View
from flowtrust.runs.workers import RecordSource
from flowtrust.signals.extractor import is_checked
from flowtrust.signals.record import Record
from flowtrust.verdict import Evidence, Sentence, Verdict


class Pipeline:
    """Example -> prompt -> trace -> record, by the extractor; then record -> verdict."""

    def __init__(self, calibrator: Calibrator, extractor: RecordSource) -> None:
        self.calibrator, self.extractor, self._warned = calibrator, extractor, False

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
                verdict = self.verdict(row, record, risk, Detail.REASONS in detail)
            except FlowtrustError as error:
                yield error.about(row.id)
            else:
                untraced = Detail.VIEW in detail and is_checked(row, detail) and not verdict.view
                follow = cache(partial(self._view, row, detail)) if untraced else None
                yield replace(verdict, follow=follow)

    def _view(self, example: Example, detail: Detail) -> View | None:
        """None if the row can't be traced, as when it is too long for the model."""
        [record] = self.extractor.extract([example], detail & ~Detail.CHECK)
        return record.view if isinstance(record, Record) else None

    def verdict(
        self, example: Example, record: Record, risk: Risk | None, reasons: bool
    ) -> Verdict:
        """A sentence checker judges supplied answers and long ones; the trees judge the rest."""
        calibrator, recipe = self.calibrator, self.extractor.recipe
        judge = calibrator.checker if calibrator.checker and record.check else calibrator
        differences = judge.differences(recipe)
        with blaming("calibrator"):
            if isinstance(judge, Checker):
                verdict = decide_checked(judge, example, record, recipe, risk, reasons)
            else:
                scope, guarantee = judge.scope, risk and judge.guarantee(*risk)
                outside = scope.caveats(Traits.of(example), recipe.dtype) if scope else []
                longest = judge.recipe.answer_room
                if example.answer is None and record.length > longest:
                    outside.append(
                        f"The calibrator was fitted on answers of up to {longest} tokens, and this "
                        f"one has {record.length}."
                    )
                caveats = unlike(differences, judge.recipe, recipe) + outside
                verdict = decide(judge, record, guarantee, caveats, reasons)
                if judge.bars_disputes and record.disputed:
                    verdict = as_disputed(verdict)
        if example.answer is None:
            verdict = unless_echoed(unless_empty(verdict), example, recipe)
            if reached_limit(record, recipe):
                verdict = as_cut_off(verdict, recipe)
        if differences and not self._warned:
            self._warned, fitted = True, unlike(differences, judge.recipe, recipe)[0][:-1]
            advice = "so confidences are not calibrated; run `flowtrust fit` on your own rows."
            warnings.warn(f"{fitted}, {advice}", CalibrationWarning, stacklevel=5)
        sentences = tuple(_named(example, sentence) for sentence in verdict.sentences)
        return replace(verdict, evidence=_with_ids(example, *verdict.evidence), sentences=sentences)

    def sentence(self, example: Example, claim: Claim) -> Sentence:
        """The verdict on one statement, as it will stand in the whole answer's."""
        checker = self.calibrator.checker
        assert checker is not None
        with blaming("calibrator"):
            return _named(example, sentence_of(checker, claim, checker.read(claim)))


def risk_of(max_risk: float | None, confidence_level: float) -> Risk | None:
    with blaming("bad_input"):
        return None if max_risk is None else checked_risk(max_risk, confidence_level)


def _named(example: Example, sentence: Sentence) -> Sentence:
    dispute = sentence.disputed_by and _with_ids(example, sentence.disputed_by)[0]
    return replace(sentence, evidence=_with_ids(example, *sentence.evidence), disputed_by=dispute)


def _with_ids(example: Example, *evidence: Evidence) -> tuple[Evidence, ...]:
    ids = example.passage_ids
    return tuple(replace(one, passage_id=ids[one.passage]) for one in evidence) if ids else evidence
