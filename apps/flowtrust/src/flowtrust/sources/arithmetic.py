"""Works out how a claim's numbers could follow from the sources', which a small model can't do.

A sum can come out right by chance, so it is only offered. The verifier decides whether it applies.
"""

import math
from collections.abc import Iterator, Sequence
from itertools import chain, combinations, permutations

from flowtrust.sources.quantities import Quantity, quantities

_MOST_GIVEN, _MOST_CLAIMED = 16, 4
_POINTS = "clock", "date"


def worked_out(claim: str, given: str) -> list[str]:
    """An equation for each quantity of the claim that is not in `given` but follows from it."""
    if not (claimed := quantities(claim)):
        return []
    known, equations = quantities(given), []
    for one in claimed[:_MOST_CLAIMED]:
        same = [x for x in known if _equal(x.value, one) and x.measure in (one.measure, "")]
        if (
            same
            and one.measure != "date"
            and all(_digits(x) != _digits(one) and x.measure for x in same)
        ):
            equations.append(f"{same[0].text} = {one.text}.")
        elif not same and (way := next(_ways(one, known[:_MOST_GIVEN]), None)):
            equations.append(f"{way} = {one.text}.")
    return equations


def _ways(goal: Quantity, known: Sequence[Quantity]) -> Iterator[str]:
    """The simplest first."""
    alike = [x for x in known if x.measure == goal.measure] or [x for x in known if not x.measure]
    steps = [x for x in known if x.measure == "time"] if goal.measure in _POINTS else alike
    pairs = [(a, b) for a in alike for b in steps if a is not b]
    spans = [(a, b) for a, b in permutations(known, 2) if a.measure == b.measure in _POINTS]
    ways = chain(
        ((a.value + b.value, f"{a.text} + {b.text}") for a, b in pairs),
        ((a.value - b.value, f"{a.text} - {b.text}") for a, b in pairs),
        (
            (b.value - a.value, f"From {a.text} to {b.text}")
            for a, b in spans
            if goal.measure == "time"
        ),
        () if goal.measure in _POINTS else _scaled(goal, alike, known),
    )
    return (way for value, way in ways if _equal(value, goal))


def _scaled(
    goal: Quantity, alike: Sequence[Quantity], known: Sequence[Quantity]
) -> Iterator[tuple[float, str]]:
    for a, b in permutations(known, 2):
        if not b.value or a.measure in _POINTS or b.measure in _POINTS:
            continue
        if a.measure == b.measure and goal.measure in ("", "percent"):
            yield a.value / b.value * (100 if goal.measure else 1), f"{a.text} / {b.text}"
        if a in alike and b.measure == "percent":
            yield a.value * b.value / 100, f"{b.text} of {a.text}"
            yield a.value * (1 - b.value / 100), f"{a.text} less {b.text}"
            yield a.value * (1 + b.value / 100), f"{a.text} plus {b.text}"
        elif a in alike and (times := _count(b)) and (b.measure != a.measure or not b.measure):
            yield a.value * times, f"{b.text} x {a.text}"
            yield a.value / times, f"{a.text} / {b.text}"
    if goal.measure:
        for three in combinations(alike, 3):
            yield sum(x.value for x in three), " + ".join(x.text for x in three)


def _count(one: Quantity) -> float:
    """The number as it is written: 3 for "3 hours"."""
    bare = quantities(one.text.replace("-", " ").split()[0])
    return bare[0].value if bare else 0


def _equal(value: float, goal: Quantity) -> bool:
    return math.isclose(value, goal.value, rel_tol=1e-9, abs_tol=0.005)


def _digits(one: Quantity) -> str:
    return "".join(filter(str.isdigit, one.text))
