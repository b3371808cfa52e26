"""`repro claims`: fit the sentence checker, and test it on other models' answers."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd
from flowtrust import FlowtrustError
from flowtrust.cli import terminal
from flowtrust.research import (
    PORTABLE,
    Checker,
    Recipe,
    fit_checker,
    folder_name,
    load_calibrator,
    resolve,
    save_calibrator,
)

from repro.baselines.sentences import SIGNALS, Baseline
from repro.experiments.claims import choices, scoring
from repro.experiments.claims.measures import TEST_SETS
from repro.experiments.claims.report import report
from repro.reporting import pages
from repro.reporting.findings import Section, short
from repro.study.claims import lessons, read
from repro.study.lab import Lab

# The portable checker is fitted with this reader. With any other, the one that ships is tested.
_PORTABLE_FROM = "135M"


def run(lab: Lab, only: Sequence[str], ship: Path | None) -> None:
    _check_names(only, [*TEST_SETS, "ablation"])
    rows, held = lessons(lab)
    claiming = [row for row in rows if row.claims]
    makes_portable = _PORTABLE_FROM in lab.recipe.model
    with terminal.progress("Fitting the checker"):
        checker = fit_checker(rows, held, lab.recipe)
        portable = fit_checker(rows, held, lab.recipe, PORTABLE) if makes_portable else _portable()
    if ship is not None:
        _ship(checker, ship / folder_name(lab.recipe.model))
        if makes_portable:
            _ship(portable, ship / "portable")
    with terminal.progress("Fitting the baselines"):
        baselines = {name: Baseline.fit(name, claiming) for name in SIGNALS}
    methods = scoring.Methods(checker, portable, baselines)
    notes: dict[str, Any] = {"thresholds": choices.thresholds(methods, claiming)}
    if not only or "ablation" in only:
        notes["ablation"] = choices.ablation(checker, claiming)
    _test(lab, methods, [name for name in only or TEST_SETS if name in TEST_SETS], notes)


def run_shipped(lab: Lab, only: Sequence[str]) -> None:
    """Test the shipped checkers. That reads no training rows, so no baseline is fitted."""
    _check_names(only, [*TEST_SETS])
    checker = resolve(model=lab.recipe.model)[0].checker
    if checker is None or checker.differences(lab.recipe):
        raise FlowtrustError(f"No checker is shipped for {lab.recipe.model}; leave --shipped out.")
    _test(lab, scoring.Methods(checker, _portable(), {}), only or [*TEST_SETS], {})


def _portable() -> Checker:
    checker = resolve(model="portable")[0].checker
    assert checker is not None
    return checker


def _test(lab: Lab, methods: scoring.Methods, names: Sequence[str], notes: dict[str, Any]) -> None:
    """Each set is saved once it is scored, beside those that the same checkers got earlier."""
    checker = methods.checker
    notes = notes | {
        "model": short(lab.recipe.model),
        "fitted": sum(checker.scope.rows.values()) - len(checker.held_out),
        "held": len(checker.held_out),
        "guarantees": choices.guarantees(checker),
        "identity": methods.identity,
    }
    folder, file = lab.out / "cpu", f"claims-{notes['model']}"
    sets: dict[str, pd.DataFrame] = {}
    if (folder / f"{file}.parquet").exists():
        earlier = pages.load(folder, file)
        if earlier.attrs.get("identity") == notes["identity"]:
            sets = {name: earlier[earlier.dataset == name] for name in earlier.dataset.unique()}
            notes = {**earlier.attrs, **notes}

    def save() -> None:
        frame = pd.concat(sets.values()) if sets else pd.DataFrame({"dataset": []})
        frame.attrs = {**notes}
        pages.save(frame, folder, file)

    for name in names:
        tested = read(lab, name, "test")
        sets[name] = methods.frame(name, tested)
        if name == "ragtruth-qa":
            notes["adapted"] = choices.adapted(checker, tested)
        save()
    if not names:
        save()
    lab.publish("claims", report(pages.load(folder, file)))


def _check_names(only: Sequence[str], known: Sequence[str]) -> None:
    if unknown := set(only) - set(known):
        raise FlowtrustError(f"There is no part '{min(unknown)}'; choose from {', '.join(known)}.")


def sections(results: Path) -> dict[str, Section]:
    """A section for each reader that has results."""
    frames = tables(results)
    return {f"Checking sentences with {one.attrs['model']}": Section(report(one)) for one in frames}


def tables(results: Path) -> list[pd.DataFrame]:
    """Each reader's scores, the default one's first."""
    frames = (pages.load(results, file.stem) for file in sorted(results.glob("claims-*.parquet")))
    return sorted(frames, key=lambda one: one.attrs["model"] != short(Recipe.model))


def _ship(checker: Checker, folder: Path) -> None:
    save_calibrator(replace(load_calibrator(folder), checker=checker), folder)
