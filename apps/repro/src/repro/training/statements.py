"""From a labelled answer to labelled pairs, which are made as a check makes them."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from random import Random

from flowtrust.research.checking import (
    Library,
    Premise,
    Standalone,
    Statement,
    Thread,
    paired,
    statements,
)
from verifier import Labelled, State

from repro.data import Mark
from repro.data.claims import Judged
from repro.training.rows import example_of

_WRONG: dict[str, tuple[State, ...]] = {"conflict": ("contradicted",), "baseless": ("unsupported",)}
_EITHER: tuple[State, ...] = "unsupported", "contradicted"
# Characters of sources. Training costs by the token, so it takes the least that holds the evidence.
_ROOMS = 500, 750, 1000


@dataclass(frozen=True)
class Known:
    """A statement whose state is known. `wrong` is in the answer's offsets."""

    row: Judged
    said: Standalone
    states: tuple[State, ...]
    wrong: tuple[tuple[int, int], ...] | None
    marks: tuple[Mark, ...]

    @property
    def sound(self) -> bool:
        return self.states[0] in ("supported", "no_claim")


def known_statements(row: Judged) -> Iterator[Known]:
    every, thread = statements(row.answer), Thread(example_of(row))
    for one in every:
        said = thread.read(one)
        if any(label is None and a < one.end and one.start < b for a, b, label in row.sentences):
            continue
        starts = [start for start in row.evidence if start <= one.start]
        marks = row.evidence[max(starts)] if starts else ()
        if row.faults is None:
            if len(every) == 1:
                kind = "conflict" if one.kind == "refusal" else row.kind
                yield Known(row, said, _WRONG.get(kind, _EITHER), None, marks)
        elif faults := [x for x in row.faults if min(x.end, one.end) > max(x.start, one.start)]:
            kinds = {fault.kind for fault in faults}
            states = _WRONG.get("conflict" if "conflict" in kinds else min(kinds), _EITHER)
            yield Known(row, said, states, tuple((x.start, x.end) for x in faults), marks)
        elif row.correct or row.no_claim is None:  # a twin adds nothing but its slip
            yield Known(row, said, _sound_states(row, one), (), marks)


def labelled(known: Known) -> Labelled:
    library, said = library_of(known.row.passages), known.said
    given = [
        at
        for at, unit in enumerate(library.units)
        for mark in known.marks
        if library.passage[at] == mark.passage and mark.start < unit.end and unit.start < mark.end
    ]
    rooms = [Random(said.claim).randint(350, 750)] if given else _ROOMS
    pair, premise = paired(said, library, rooms, given=list(dict.fromkeys(given))[:6])
    wrong = known.wrong and said.touched_by(known.wrong)
    evidence = tuple(_in_premise(known.row.passages, known.marks, premise)) or None
    return Labelled(pair, known.states, wrong, evidence)


@lru_cache(maxsize=256)
def library_of(passages: tuple[str, ...]) -> Library:
    return Library(passages)


def _sound_states(row: Judged, one: Statement) -> tuple[State, ...]:
    if row.no_claim is not None:
        marked = any(start <= one.start < end for start, end in row.no_claim)
        return ("no_claim",) if marked else ("supported",)
    is_alone = one.kind == "refusal" or len(one.text) > 0.9 * len(row.answer)
    return ("supported",) if is_alone else ("supported", "no_claim")


def _in_premise(
    passages: Sequence[str], marks: Sequence[Mark], premise: Premise
) -> Iterator[tuple[int, int]]:
    for mark in marks:
        for passage, unit, at in premise.placed:
            start, end = max(mark.start, unit.start), min(mark.end, unit.end)
            if passage != mark.passage or start >= end:
                continue
            quote = passages[passage][start:end]
            if (found := unit.text.find(quote)) >= 0:
                yield at + found, at + found + len(quote)
            else:  # a row or a field, which is read in other words than it is written
                words = set(re.findall(r"[^\W_]+", quote))
                own = re.finditer(r"[^\W_]+", unit.text)
                yield from ((at + x.start(), at + x.end()) for x in own if x[0] in words)
