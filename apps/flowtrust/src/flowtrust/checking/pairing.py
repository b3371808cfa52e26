"""A statement and the sources that it is read against. Training and checking both come here."""

from collections.abc import Collection, Sequence

from verifier import Pair

from flowtrust.checking.standalone import Standalone
from flowtrust.sources.arithmetic import worked_out
from flowtrust.sources.library import Library, Premise, terms_of
from flowtrust.sources.quantities import quantities
from flowtrust.text.citations import mentions

ROOM = 1000  # characters of sources


def wanted_by(said: Standalone) -> dict[str, float]:
    """The weight of each term in choosing a statement's sources."""
    wanted = {}
    for text, weight in (said.before, 0.25), (said.question, 0.35), (said.claim, 1.0):
        wanted |= {term: weight * (0.5 if " " in term else 1) for term in terms_of(text)}
    for one in quantities(said.claim):
        if one.measure == "clock":  # "6 pm" is to find "18:00"
            wanted |= dict.fromkeys(terms_of(f"{one.value // 60:.0f}:{one.value % 60:02.0f}"), 0.5)
    return wanted


def paired(
    said: Standalone,
    library: Library,
    room: int = ROOM,
    passages: Collection[int] | None = None,
    given: Sequence[int] = (),
) -> tuple[Pair, Premise]:
    """A statement that speaks of "passage 2" gets the best of that passage, and all are numbered."""
    wanted, count = wanted_by(said), len(library.first_copy)
    numbers = {int(name) for *_, name in mentions(said.claim)}
    named = {library.first_copy[number - 1] for number in numbers if 0 < number <= count}
    if named and not given and passages is None:
        given = library.choose(wanted, room // 2, named)
    chosen = library.choose(wanted, room, passages, given)
    premise = library.premise(chosen, numbered=bool(numbers))
    best_first = " ".join([said.question, *(library.units[at].text for at in chosen)])
    sums = worked_out(said.claim, best_first)
    source = " ".join([premise.text, *["Worked out:"] * bool(sums), *sums])
    return Pair(source, said.claim, said.context), premise
