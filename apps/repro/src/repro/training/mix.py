"""How many statements of each set the verifier learns from, stage by stage."""

from collections.abc import Iterator, Mapping
from itertools import islice
from pathlib import Path
from random import Random

from verifier import Labelled

from repro.data.claims import Judged, written
from repro.training.rows import training_rows
from repro.training.statements import Known, known_statements, labelled

_DOMAINS = (
    *("agents", "dialogues", "government", "health", "howto"),
    *("listings", "news", "pricing", "software", "workplace"),
)
_MIX = {
    "ragtruth-qa": 1250,
    "ragtruth-summary": 120,
    "written": 250,
    "written-asides": 200,
    "written-premises": 140,
    **{f"written-{name}": 170 for name in _DOMAINS},
    "bump": 40,
    "defacto": 90,
    "factcg": 40,
    "infotabs": 70,
    "quintd": 70,
    "refusals": 90,
    "short": 110,
    "summedits": 130,
    "wice-extra": 20,
}
_ABROAD = dict.fromkeys(f"written-{name}" for name in (*written.LANGUAGES, "world"))
# A count takes statements that no earlier stage took, and None takes the whole set. A stage goes on
# from the one before it, so a new one can be added.
STAGES: tuple[Mapping[str, int | None], ...] = (
    _MIX,
    _MIX | {"written-listings": 300},
    # Refusals and records are the weakest on the development rows.
    {"refusals": 220, "written-listings": 260, "ragtruth-qa": 200, "written": 70, "defacto": 50},
    # Each of the first four was written for a kind of error. The rest keep what was learnt.
    {
        **{"written-terse": 620, "written-sums": 480, "written-calls": 420, "written-tails": 400},
        **{f"written-{name}": 25 for name in _DOMAINS},
        **{"ragtruth-qa": 520, "ragtruth-summary": 60, "written": 60, "written-asides": 40},
        **{"defacto": 30, "short": 60, "summedits": 50},
    },
    # The rest are for the multilingual verifier alone, which learns more slowly.
    {
        **_ABROAD,
        **{"ragtruth-qa": 300, "ragtruth-summary": 40, "factcg": 60, "defacto": 40},
        **{"refusals": 80, "short": 80, "summedits": 40},
    },
    {
        **_ABROAD,
        **{f"written-{name}": 170 for name in _DOMAINS},
        **{"written": 700, "ragtruth-qa": 300, "short": 100, "summedits": 60, "infotabs": 60},
    },
    {"written-brief": None, "written": 1100, "ragtruth-qa": 220, "refusals": 50, "short": 50},
)
_WRONG_SHARE = 0.45


def stage_rows(stage: int, data: Path, without: tuple[str, ...] = ()) -> list[Labelled]:
    rows: list[Labelled] = []
    for name, count in STAGES[stage].items():
        if name not in without:
            drawn = _drawn(training_rows(name, data), name)
            if count is not None:
                used = sum(earlier.get(name) or 0 for earlier in STAGES[:stage])
                drawn = islice(drawn, used, used + count)
            rows += map(labelled, drawn)
    return rows


def _drawn(rows: list[Judged], seed: str) -> Iterator[Known]:
    """Distinct statements in a fixed random order, with wrong ones in a steady share."""
    draw = Random(seed)
    sides: tuple[list[Known], list[Known]] = [], []
    seen = set()
    for row in draw.sample(rows, min(len(rows), 4000)):
        for known in known_statements(row):
            if (key := (row.passages, known.said.claim)) not in seen:
                seen.add(key)
                sides[known.sound].append(known)
    for side in sides:
        draw.shuffle(side)
    wrong, sound = sides
    # Contradictions are rare in real answers, and the hardest to find, so they come up sooner.
    if seed == "ragtruth-qa":
        wrong.sort(key=lambda one: draw.random() * (1.3 if one.states == ("contradicted",) else 1))
    while wrong or sound:
        yield (wrong if not sound or (wrong and draw.random() < _WRONG_SHARE) else sound).pop()
