"""A statement and the sources that it is read against. Training and checking both come here."""

from collections.abc import Collection, Sequence

import numpy as np
import regex
from verifier import Pair

from flowtrust.checking.standalone import Standalone
from flowtrust.sources.arithmetic import worked_out
from flowtrust.sources.library import Library, Premise, stems_of, terms_of
from flowtrust.sources.quantities import quantities, with_english_numbers
from flowtrust.text.citations import mentions
from flowtrust.text.terms import NEGATIONS

# Characters of sources. The first is taken that holds the words which the passages share with it.
ROOMS = 750, 1100
_NEARLY_ALL, _MOST_RIVALS = 0.95, 20
_WEEKDAY = regex.compile(r"\b(?:Mon|Tues|Wednes|Thurs|Fri|Satur|Sun)day")
_NEGATIONS = frozenset(stems_of(" ".join(NEGATIONS)))


def wanted_by(said: Standalone) -> dict[str, float]:
    """The weight of each term in choosing a statement's sources."""
    wanted: dict[str, float] = {}
    for text, weight in (said.before, 0.25), (said.question, 0.35), (said.claim, 1.0):
        wanted |= {term: weight * (0.5 if " " in term else 1) for term in terms_of(text)}
    for day in _WEEKDAY.findall(said.claim):  # "Tuesday" is to find "tue"
        wanted[day[:3].lower()] = 1.0
    for one in quantities(said.claim):
        if one.measure == "clock":  # "6 pm" is to find "18:00"
            wanted |= dict.fromkeys(terms_of(f"{one.value // 60:.0f}:{one.value % 60:02.0f}"), 0.5)
    return wanted


def paired(
    said: Standalone,
    library: Library,
    rooms: Sequence[int] = ROOMS,
    passages: Collection[int] | None = None,
    given: Sequence[int] = (),
) -> tuple[Pair, Premise]:
    """A statement that speaks of "passage 2" gets the best of it, and the passages are numbered.

    Args:
        passages: Choose only from these.
        given: Units that the premise must have.
    """
    wanted, count = wanted_by(said), len(library.first_copy)
    # In another language the answer may share no word with its sources, nor even a script.
    meant = {said.question or said.claim: 0.35, said.claim: 1.0}
    likeness = library.likeness(meant, rooms[0]) if said.foreign else 0
    numbers = {int(name) for *_, name in mentions(said.claim)}
    named = {library.first_copy[number - 1] for number in numbers if 0 < number <= count}
    if named and not given and passages is None:
        given = library.choose(wanted, rooms[0] // 2, named, likeness=likeness)
    findable = {term for term in terms_of(said.claim) if " " not in term and library.has(term)}
    for room in rooms:
        chosen = library.choose(wanted, room, passages, given, likeness)
        premise = library.premise(chosen, numbered=bool(numbers))
        if len(findable & terms_of(premise.text)) >= _NEARLY_ALL * len(findable):
            break
    best_first = " ".join([said.question, *(library.units[at].text for at in chosen)])
    texts = said.claim, best_first
    sums = worked_out(*map(with_english_numbers, texts) if said.foreign else texts)
    source = " ".join([premise.text, *["Worked out:"] * bool(sums), *sums])
    return Pair(source, said.claim, said.context), premise


def challenger(said: Standalone, library: Library) -> tuple[int, int] | None:
    """A passage with a unit that has all the statement's words, and another's that nearly does.

    The second may lack one stretch of them, or differ by a negation. It has more to say than that.
    """
    stems = stems_of(said.claim)
    held = library.holding(stems) > 0
    if len(stems) < 3 or held.mean(0).max(initial=0) < 0.75:
        return None
    first = int(held.sum(0).argmax())
    own = held[held[:, first]]
    stretches = (np.diff(own.astype(int), axis=0, prepend=1) < 0).sum(0)
    near = (stretches <= 1) & (own.sum(0) >= max(2, 0.6 * len(own)))
    near &= library.passage != library.passage[first]
    has = set(stems_of(library.units[first].text))
    for at in sorted(np.flatnonzero(near), key=lambda at: -own[:, at].sum())[:_MOST_RIVALS]:
        new = set(stems_of(library.units[at].text)) - has
        if new and (not own[:, at].all() or new & _NEGATIONS):
            return int(library.passage[first]), int(library.passage[at])
    return None
