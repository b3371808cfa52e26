"""The passages' words behind a statement, and those that stand where it has others."""

import numpy as np

from flowtrust.checking.probes.features import slots
from flowtrust.checking.probes.sources import Match
from flowtrust.text.terms import FUNCTION_WORDS
from flowtrust.verdict import Evidence


def source_evidence(match: Match) -> tuple[Evidence, ...]:
    """Its source sentences. For a short answer, first its own words in the best of them."""
    part, terms = match.part, match.terms
    found = [unit_evidence(match, unit) for unit in match.sources]
    own = (part.unit_of == match.sources[0]) & np.isin(part.stems, list(terms.content_stems))
    if match.short and own.any():
        centre = int(np.where(own, match.flow.sum((0, 1)), -1).argmax())
        found[0] = _words(match, *_widened(match, centre, set(terms.stems), len(terms.stems)))
    return tuple(one for one in found if one is not None)


def unit_evidence(match: Match, unit: int) -> Evidence | None:
    return _evidence(match, unit, *match.part.spans[unit])


def counterparts(match: Match) -> tuple[Evidence | None, ...]:
    """For each content word, the word of its sources that the reader looked at in its place.

    That word is widened by its neighbours that the statement has too, as "14" is to "14 euros".
    """
    part, terms, found = match.part, match.terms, list[Evidence | None]()
    candidates = [
        at
        for at in np.flatnonzero(np.isin(part.unit_of, match.sources)).tolist()
        if part.stems[at] not in terms.stems and part.terms.keys[at] not in FUNCTION_WORDS
    ]
    shapes = np.array([part.terms.shape(at) for at in candidates], object)
    unasked = np.array([part.stems[at] not in match.asked for at in candidates], bool)
    for row, word in enumerate(terms.content):
        fit, alike = slots(match, word)[candidates], shapes == terms.shape(word)
        plausible = (fit > 0) | (alike & unasked & (terms.shape(word) in ("number", "name")))
        if not plausible.any():
            found.append(None)
            continue
        flow = match.flow[0, row, candidates]
        scores = fit + 2 * alike + 2 * flow / max(flow.max(), 1e-9)
        best = candidates[int(np.where(plausible, scores, -1).argmax())]
        found.append(_words(match, *_widened(match, best, set(terms.content_stems), 1, before=0)))
    return tuple(found)


def _widened(
    match: Match, word: int, stems: set[str], reach: int, before: int | None = None
) -> tuple[int, int]:
    """The first and last word of the run around `word`, within its unit, that has these stems."""
    part, ends = match.part, []
    for step, most in ((-1, reach if before is None else before), (1, reach)):
        at = word
        while (
            abs(at - word) < most
            and 0 <= at + step < len(part.stems)
            and part.unit_of[at + step] == part.unit_of[word]
            and part.stems[at + step] in stems
        ):
            at += step
        ends.append(at)
    return ends[0], ends[1]


def _words(match: Match, first: int, last: int) -> Evidence | None:
    spans = match.part.terms.spans
    return _evidence(match, match.part.unit_of[first], spans[first][0], spans[last][1])


def _evidence(match: Match, at: int, start: int, end: int) -> Evidence | None:
    """None in a title, which is no slice of its passage."""
    unit = match.part.units[at]
    if unit.start is None:
        return None
    shift, text = unit.start - match.part.spans[at, 0], match.part.text[start:end]
    score = match.explained.get(at, match.unit_flow[at])
    return Evidence(unit.passage, int(start + shift), int(end + shift), text, float(score))
