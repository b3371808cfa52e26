"""Tunes the verifier's adapter on a user's labels, if held-out groups show that it gains."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from random import Random

import numpy as np
from calibrate import auroc, grouped_split
from verifier import Labelled, State, Verifier
from verifier.training import Schedule

from flowtrust.checking.pairing import paired
from flowtrust.checking.standalone import Thread
from flowtrust.checking.verifying import Verifying
from flowtrust.confidence.claims.checker import Checker, all_hold
from flowtrust.confidence.claims.fitting import Checked
from flowtrust.sources.library import Embed, Library
from flowtrust.text.statements import statements

_PASSES, _MOST_WRONG, _SOUND_PER_WRONG = 2, 150, 2
_SCHEDULE = Schedule(rate=3e-4, batch=6, warmup=4)
_SOUND: tuple[State, ...] = "supported", "no_claim"
_WRONG: tuple[State, ...] = "unsupported", "contradicted"


@dataclass(frozen=True)
class Tuning:
    """The rows' AUROC before and after. `rows` were read by verifiers that never saw their group.

    `verifier` has learnt from them all. It is None if tuning gained nothing.
    """

    before: float
    after: float
    rows: list[Checked]
    verifier: Verifier | None


def tune(
    verifier: Verifier,
    embed: Embed,
    checker: Checker,
    rows: Sequence[Checked],
    step: Callable[[], None],
) -> Tuning:
    """Each half of the groups is read by a verifier that learnt from the other half."""

    def learnt(some: Sequence[Checked]) -> Verifier:
        pairs = [*_to_learn(verifier, embed, some)]
        return verifier.fit(pairs * _PASSES, _SCHEDULE, report=lambda *_: step())

    def ranking(some: Sequence[Checked]) -> float:
        odds = [all_hold(row.odds(checker), checker.independence) for row in some]
        return auroc(np.clip(odds, -50, 50), [row.correct for row in some]).value

    halves = [[rows[at] for at in half] for half in grouped_split([x.group for x in rows], (1, 1))]
    unseen = [row for a, b in (halves, halves[::-1]) for row in reread(learnt(a), embed, b)]
    before, after = ranking(rows), ranking(unseen)
    return Tuning(before, after, unseen, learnt(rows) if after > before else None)


def reread(verifier: Verifier, embed: Embed, rows: Sequence[Checked]) -> Iterator[Checked]:
    for row in rows:
        example = replace(row.example, answer=row.answer)
        verifying = Verifying(verifier, example, Library(example.passages, example.titles, embed))
        verifying.read(statements(row.answer))
        yield replace(row, check=verifying.finish(row.answer))


def _to_learn(verifier: Verifier, embed: Embed, rows: Sequence[Checked]) -> list[Labelled]:
    """The wrong statements, and not so many sound ones that they are drowned."""
    pairs = [one for row in rows for one in _labelled(row, embed) if verifier.fits(one.pair)]
    Random(0).shuffle(pairs)
    wrong = [one for one in pairs if one.states == _WRONG][:_MOST_WRONG]
    return wrong + [one for one in pairs if one.states == _SOUND][: _SOUND_PER_WRONG * len(wrong)]


def _labelled(row: Checked, embed: Embed) -> Iterator[Labelled]:
    """Of a wrong answer without spans, only the least probable statement is taken: as wrong."""
    example, spans = row.example, () if row.correct else row.example.unsupported
    library = Library(example.passages, example.titles, embed)
    thread = Thread(replace(example, answer=row.answer))
    weakest = min(row.check.claims, key=lambda one: one.reading.odds if one.reading else np.inf)
    for said in statements(row.answer):
        alone = thread.read(said)
        pair, _ = paired(alone, library)
        if row.correct or spans:
            wrong = alone.touched_by(spans or ())
            whole = any(start <= said.start and said.end <= end for start, end in spans or ())
            yield Labelled(pair, _WRONG if wrong else _SOUND, None if whole else wrong)
        elif said.start == weakest.start:
            yield Labelled(pair, _WRONG)
