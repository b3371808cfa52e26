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
    Recipe,
    fit_checker,
    folder_name,
    load_calibrator,
    resolve,
    save_calibrator,
)

from repro.baselines.sentences import SIGNALS, fit_baseline
from repro.experiments.claims import choices, scoring
from repro.experiments.claims.measures import TEST_SETS
from repro.experiments.claims.report import report
from repro.experiments.claims.scores import Scores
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
        fits = {name: fit_baseline(name, claiming) for name in SIGNALS}
    methods = scoring.Methods(checker, portable, [baseline for baseline, _ in fits.values()])
    out_of_fold = {name: odds for name, (_, odds) in fits.items()}
    scores = Scores(lab, checker, portable)
    scores.use(methods.baselines, choices.thresholds(methods, claiming, out_of_fold))
    if not only or "ablation" in only:
        scores.notes["ablation"] = choices.ablation(checker, claiming)
    _test(lab, scores, [name for name in only or TEST_SETS if name in TEST_SETS])


def run_shipped(lab: Lab, only: Sequence[str]) -> None:
    """Test the shipped checkers, and any baselines that were fitted with them in this folder."""
    _check_names(only, [*TEST_SETS])
    checker = resolve(model=lab.recipe.model)[0].checker
    if checker is None or checker.differences(lab.recipe):
        raise FlowtrustError(f"No checker is shipped for {lab.recipe.model}; leave --shipped out.")
    _test(lab, Scores(lab, checker, _portable()), only or [*TEST_SETS])


def _portable() -> Checker:
    checker = resolve(model="portable")[0].checker
    assert checker is not None
    return checker


def _test(lab: Lab, scores: Scores, names: Sequence[str]) -> None:
    scores.save()
    for name in names:
        scores.add(name, read(lab, name, "test"))
    lab.publish("claims", report(scores.saved()))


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
