"""From the verifier's scores for words to spans of the user's own texts."""

from collections.abc import Sequence

import numpy as np
import regex
from verifier import Finding, Words

from flowtrust.checking.standalone import Standalone
from flowtrust.sources.library import Premise, stems_of, terms_of
from flowtrust.sources.unit import Unit
from flowtrust.text.statements import Statement
from flowtrust.text.words import UNSPACED
from flowtrust.verdict import Doubt, Evidence

_NEARLY = 0.6  # a word is marked if it scores this much, relative to the highest
_MOST_SOURCES, _WORTH_SHOWING = 3, 0.5
_WORD_START = rf"(?:(?<![^\W{UNSPACED}])|(?=[{UNSPACED}]))"
_TRIMMED = regex.compile(r"(?s)[\p{L}\p{N}\p{Sc}](?:.*[\p{L}\p{N}\p{M}%])?")


def doubts(said: Statement, alone: Standalone, words: Words) -> tuple[Doubt, ...]:
    """The most doubted words of the statement itself. Neighbours make one span."""
    origins = [[at for at in alone.origins[start:end] if at >= 0] for start, end in words.spans]
    is_word = [bool(_TRIMMED.search(alone.claim, start, end)) for start, end in words.spans]
    own = np.flatnonzero([bool(some) and word for some, word in zip(origins, is_word, strict=True)])
    if not len(own):
        return (Doubt(said.start, said.end, said.text, 1.0),)
    found = []
    for run in _runs(words.scores[own] >= _NEARLY * words.scores[own].max()):
        start, end = origins[own[run[0]]][0], origins[own[run[-1]]][-1] + 1
        text = said.text[start - said.start : end - said.start]
        found.append(Doubt(start, end, text, float(words.scores[own[run]].max())))
    return tuple(found)


def sources(
    passages: Sequence[str], alone: Standalone, premise: Premise, finding: Finding
) -> tuple[tuple[Evidence, ...], Evidence | None]:
    """The units that decide a statement, best first, and the deciding words of the first.

    A unit's score is the mean of its highest word's, and of the share of the statement's terms that
    it has and no better unit does.
    """
    words, open_terms = finding.evidence, set(stems_of(alone.claim))
    count, left = max(1, len(open_terms)), list(premise.placed)
    held = {placed: terms_of(placed[1].text) for placed in left}

    def inside(placed: tuple[int, Unit, int]) -> Words:
        _, unit, at = placed
        own = (words.spans[:, 0] >= at) & (words.spans[:, 0] < at + len(unit.text))
        return Words(words.spans[own] - at, words.scores[own])

    def score(placed: tuple[int, Unit, int]) -> float:
        return (
            float(inside(placed).scores.max(initial=0) + len(open_terms & held[placed]) / count) / 2
        )

    found: list[Evidence] = []
    exact = None
    while left and len(found) < _MOST_SOURCES:
        left.remove(best := max(left, key=score))
        (passage, unit, _), share = best, score(best)
        if found and share < _WORTH_SHOWING * found[0].score:
            break
        text = passages[passage]
        if not found and (span := _deciding(text, unit, inside(best), alone, finding.odds > 0)):
            exact = Evidence(passage, *span, text[slice(*span)], share)
        if all((one.passage, one.start) != (passage, unit.start) for one in found):
            found.append(
                Evidence(passage, unit.start, unit.end, text[unit.start : unit.end], share)
            )
        open_terms -= held[best]
    return tuple(found), exact


def _deciding(
    passage: str, unit: Unit, words: Words, alone: Standalone, supports: bool
) -> tuple[int, int] | None:
    """Where in the passage the deciding run of words is.

    If it supports the statement, that is the statement's own words where the unit has them, and
    otherwise it is around a word that the statement lacks. A row or a field is read in other words
    than it is written, so the run is looked for.
    """
    if not len(words.scores):
        return None
    stems, scores = (
        [set(stems_of(unit.text[start:end])) for start, end in words.spans],
        words.scores,
    )
    if supports:
        own = (x for x, origin in zip(alone.claim, alone.origins, strict=True) if origin >= 0)
        said = set(stems_of("".join(own)))
        preferred = np.array([bool(one & said) for one in stems])
        if preferred.any():  # the small words between them are taken too
            at = np.flatnonzero(preferred)
            between = [not one and at[0] < n < at[-1] for n, one in enumerate(stems)]
            scores = (preferred | between) * (1 + scores)
    else:
        said = set(stems_of(alone.claim))
        preferred = np.array([not one <= said for one in stems])
    peak = int((scores + preferred).argmax())
    run = next(one for one in _runs(scores >= scores[peak] / 2) if peak in one)
    for first in run[run <= peak]:
        start, end = words.spans[first, 0], words.spans[run[-1], 1]
        if not (quote := _TRIMMED.search(unit.text, start, end)):
            continue
        pattern = regex.compile(_WORD_START + r"\s+".join(map(regex.escape, quote[0].split())))
        places: list[tuple[int, int]] = [
            match.span() for match in pattern.finditer(passage, unit.start, unit.end)
        ]
        if places:
            return min(places, key=lambda place: abs(place[0] - unit.start - quote.start()))
    return None


def _runs(marked: np.ndarray) -> list[np.ndarray]:
    chosen = np.flatnonzero(marked)
    return np.split(chosen, np.flatnonzero(np.diff(chosen) > 1) + 1)
