"""`repro claims`: fit the sentence checker, and test it on other models' answers."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd
from flowtrust import FlowtrustError
from flowtrust.cli import terminal
from flowtrust.research import (
    PORTABLE,
    Checker,
    fit_checker,
    folder_name,
    load_calibrator,
    resolve,
    save_calibrator,
)

from repro.baselines.sentences import SIGNALS, Baseline
from repro.experiments.claims import choices, scoring
from repro.experiments.claims.report import TEST_SETS, report
from repro.reporting import pages
from repro.reporting.findings import Section, short
from repro.study.claims import lessons, read
from repro.study.lab import Lab

# The portable checker that ships is fitted with this reader.
_PORTABLE_FROM = "135M"
_WITH_BASELINES = ("ragtruth-qa", "edits")


def run(lab: Lab, only: Sequence[str], ship: Path | None) -> None:
    if unknown := set(only) - {*TEST_SETS, "ablation"}:
        names = ", ".join(TEST_SETS)
        raise FlowtrustError(f"There is no part '{min(unknown)}'; choose from {names}, ablation.")
    rows, held = lessons(lab)
    claiming = [row for row in rows if row.claims]
    with terminal.progress("Fitting the checkers and the baselines"):
        checker = fit_checker(rows, held, lab.recipe)
        portable = fit_checker(rows, held, lab.recipe, PORTABLE)
        baselines = {name: Baseline.fit(name, claiming) for name in SIGNALS}
    if ship is not None:
        _ship(checker, ship / folder_name(lab.recipe.model))
        if _PORTABLE_FROM in lab.recipe.model:
            _ship(portable, ship / "portable")
    methods = scoring.Methods(checker, portable, baselines)
    notes = {
        "model": short(lab.recipe.model),
        "fitted": len(rows),
        "held": len(held),
        "thresholds": choices.thresholds(methods, claiming),
        "guarantees": choices.guarantees(checker),
    }
    frames = []
    for name in (name for name in TEST_SETS if not only or name in only):
        tested = read(lab, name, "test")
        frames.append(methods.frame(name, tested))
        if name == "ragtruth-qa":
            notes["adapted"] = choices.adapted(checker, tested)
    if not only or "ablation" in only:
        notes["ablation"] = choices.ablation(checker, claiming)
    frame = pd.concat(frames, ignore_index=True) if frames else pd.DataFrame({"dataset": [""]})
    frame.attrs = notes
    pages.save(frame, lab.out / "cpu", f"claims-{notes['model']}")
    lab.publish("claims", report(frame))


def extend(lab: Lab, only: Sequence[str]) -> None:
    """Test the shipped checker on more sets. That needs no training rows, and has no baselines."""
    name = f"claims-{short(lab.recipe.model)}"
    published = pages.load(pages.PUBLISHED, name)
    possible = [one for one in TEST_SETS if one not in _WITH_BASELINES]
    if unknown := set(only) - set(possible):
        raise FlowtrustError(f"'{min(unknown)}' is not among {', '.join(possible)}.")
    names = only or [one for one in possible if one not in {*published.dataset}]
    checker, portable = (resolve(model=one)[0].checker for one in (lab.recipe.model, "portable"))
    assert checker is not None
    assert portable is not None
    methods = scoring.Methods(checker, portable, {})
    frames = [methods.frame(one, read(lab, one, "test")) for one in names]
    frame = pd.concat([published[~published.dataset.isin(names)], *frames], ignore_index=True)
    frame.attrs = published.attrs
    pages.save(frame, lab.out / "cpu", name)
    lab.publish("claims", report(frame))


def sections(results: Path) -> dict[str, Section]:
    """A section for each reader that has results."""
    frames = (pages.load(results, file.stem) for file in sorted(results.glob("claims-*.parquet")))
    return {f"Checking sentences with {one.attrs['model']}": Section(report(one)) for one in frames}


def _ship(checker: Checker, folder: Path) -> None:
    save_calibrator(replace(load_calibrator(folder), checker=checker), folder)
