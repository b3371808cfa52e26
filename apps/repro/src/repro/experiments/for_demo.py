"""The figures that the demo shows, from the results that the manual's tables come from."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd
from calibrate import auroc, evaluate, with_interval

from repro.experiments import claims
from repro.experiments.claims.measures import OVERLAP, area, f1_of, levels, share, test_sets
from repro.experiments.claims.report import command
from repro.reporting import pages
from repro.reporting.findings import short
from repro.study.methods import OURS, PAPER, PROBE, VERIFIER

_SCORES = VERIFIER, "PPL"  # which are no probabilities
_OWN = [OURS, PROBE, PAPER, *_SCORES]
_MOST_PEERS = 3
# What each test set holds, for a reader who doesn't know it by name.
_KINDS = {
    "written": "Everyday answers",
    "ragtruth-qa": "Answers from web passages",
    "ragtruth-summary": "Summaries of news",
    "ragtruth-data2txt": "Descriptions of JSON records",
    "summedits": "Summaries with one small edit",
    "lfqa": "Long answers",
    "faithbench": "Summaries chosen to defeat detectors",
    "cognibench": "Dialogues",
    "attributionbench": "Claims with cited sources",
    "contractnli": "Claims about contracts",
    "scitab": "Claims about scientific tables",
}


def scores(results: Path) -> str:
    """The SQuAD rows as CSV, for the plots."""
    rows = _squad(results).astype({"correct": int})[["correct", *_OWN]]
    return str(rows.to_csv(index=False, float_format="%.4f", lineterminator="\n"))


def tables(results: Path) -> str:
    """As JSON: each verifier's figures on the sets that it was tested on, and a model's own."""
    found = {"verifiers": [*map(of_verifier, claims.tables(results))], "own": _own(results)}
    return json.dumps(found, indent=1) + "\n"


def of_verifier(frame: pd.DataFrame) -> dict[str, Any]:
    """`id` is the checker's, so that the demo never shows them for another."""
    answers = levels(frame)[0].astype({"correct": bool})
    sets = {
        f"{_KINDS[name]} ({title})" if name in _KINDS else title: rows
        for name, title in test_sets(frame.attrs["name"]).items()
        if len(rows := answers[answers.dataset == name])
    }
    lines = [
        [title, f"{len(rows):,}", *_flagged(rows), area(rows, OURS), area(rows, OVERLAP)]
        for title, rows in sets.items()
    ]
    threshold = frame.attrs["f1"]
    return {
        "name": frame.attrs["name"],
        "id": frame.attrs["id"],
        "command": f"uv run {command(frame.attrs)}",
        "weakness": _weakness(sets),
        "sets": lines,
        "peers": [line for title, rows in sets.items() for line in _peers(title, rows, threshold)],
    }


def _flagged(rows: pd.DataFrame) -> list[str]:
    """Of the wrong answers, and of the sound ones."""
    return [share(rows[rows.correct == side], rows[OURS] < 0.5) for side in (False, True)]


def _weakness(sets: dict[str, pd.DataFrame]) -> str:
    """Where it misses most, and where it raises the most false alarms."""

    def worst(correct: bool) -> tuple[str, str] | None:
        sides = {title: rows[rows.correct == correct] for title, rows in sets.items()}
        errors = {name: (x[OURS] < 0.5) == correct for name, x in sides.items() if len(x)}
        title = max(errors, key=lambda name: errors[name].mean(), default=None)
        return None if title is None else (share(sides[title], errors[title]), title)

    wordings = {
        False: "It misses {} of the wrong answers in “{}”, the most of any set below.",
        True: "Its false alarms are most common in “{1}”, where it flags {0} of the sound answers.",
    }
    return " ".join(
        text.format(*found) for side, text in wordings.items() if (found := worst(side))
    )


def _peers(title: str, rows: pd.DataFrame, threshold: float) -> Iterator[list[str]]:
    """Flowtrust, and the other detectors with the best F1 of those that judged every answer."""
    rows = rows.dropna(axis=1)
    names = [column.removesuffix(" label") for column in rows if column.endswith(" label")]
    found = {name: f1_of(rows, rows[f"{name} label"] == 1) for name in names}
    if found:
        yield [title, OURS, area(rows, OURS), with_interval(f1_of(rows, rows[OURS] <= threshold))]
    for name in sorted(found, key=lambda name: -found[name].value)[:_MOST_PEERS]:
        scored = f"{name} score" in rows
        ranked = area(rows.assign(score=-rows[f"{name} score"]), "score") if scored else ""
        spelt = name.replace("_", " ").replace("lettucedetect", "LettuceDetect")
        yield [title, spelt, ranked, with_interval(found[name])]


def _squad(results: Path) -> pd.DataFrame:
    frame = pages.load(results, "shipped")
    return frame[frame.dataset == "squad"]


def _own(results: Path) -> dict[str, Any]:
    rows = _squad(results)
    lines = []
    for name in _OWN:
        error = None if name in _SCORES else evaluate(rows[name], rows.correct).ece
        ranked = with_interval(auroc(rows[name], rows.correct, rows.passage))
        lines.append([name, ranked, f"{error.value:.3f}" if error else ""])
    about = (
        f"{short(rows.attrs['model'])} answered {len(rows)} of SQuAD 2.0's questions. "
        f"{rows.correct.mean():.0%} are right, and nothing was fitted on any of them."
    )
    return {"rows": about, "command": "uv run repro shipped --data DIR", "lines": lines}
