"""`repro calibrate`: a calibrator for any model's own answers, from the public data."""

import time
from collections.abc import Sequence
from pathlib import Path

import pandas as pd
from calibrate import evaluate, with_interval
from flowtrust import Example, FlowtrustError
from flowtrust.cli import terminal
from flowtrust.research.fitting import FEATURE_SETS, fit, hold_out, save_calibrator
from flowtrust.research.running import Detail, resolve

from repro.data.cases import Cases
from repro.reporting import pages
from repro.reporting.findings import Section, lead, short, signed
from repro.reporting.tables import table
from repro.study.lab import TRACED, Lab
from repro.study.methods import flowtrust_method
from repro.study.profiles import DATASETS

_SHARES = {"squad": 0.6, "hotpotqa": 0.2, "msmarco": 0.2}
_TIMED_ROWS, _TRIALS = 8, 20
_OWN = "Its own calibrator"


def run(lab: Lab, folder: Path, questions: int) -> None:
    if folder.exists() and not folder.is_dir():
        raise FlowtrustError(f"--out {folder} is a file; name a folder.")
    asked = [
        question
        for name, share in _SHARES.items()
        for question in lab.questions(name, round(share * questions))
    ]
    minutes = _seconds_left(lab, TRACED, [one.example for one in asked]) / 60
    terminal.errors.print(
        f"Reading {len(asked):,} questions will take about "
        f"{minutes:,.0f} more minutes, and fitting a few. A stopped run resumes from {lab.out}."
    )
    rows = lab.rows(asked, skip_failures=True)
    with terminal.progress("Fitting"):
        calibrator, _ = fit(*hold_out(rows.labelled), lab.recipe, FEATURE_SETS["default"], _TRIALS)
        save_calibrator(calibrator, folder)
        frame = _compared(lab, rows)
    pages.save(frame, lab.out, f"calibrator-{short(lab.recipe.model)}")
    lab.publish("calibrated", report(frame))
    print(f"Saved to {folder}; use it with --calibrator.")


def _seconds_left(lab: Lab, detail: Detail, examples: Sequence[Example]) -> float:
    """Times rows from all over those that are missing. They are stored, so nothing is wasted."""
    extractor = lab.extractor()
    missing = extractor.missing(examples, detail)
    if len(missing) <= _TIMED_ROWS:
        return 0
    first, *timed = missing[:: len(missing) // _TIMED_ROWS]
    [*extractor.extract([first], detail)]  # loads the models
    start = time.perf_counter()
    [*extractor.extract(timed, detail)]
    return (time.perf_counter() - start) / len(timed) * (len(missing) - len(timed))


def _compared(lab: Lab, rows: Cases) -> pd.DataFrame:
    """Out of fold, so that every row counts."""
    portable = resolve(model="portable")[0]
    frame = rows.frame(
        {
            _OWN: rows.out_of_fold(flowtrust_method("default", _TRIALS // 4)),
            "The portable calibrator": portable.probabilities(rows.records),
            "The paper's features": rows.out_of_fold(flowtrust_method("paper", _TRIALS // 4)),
        }
    )
    frame.attrs = {"model": short(lab.recipe.model), "dtype": lab.recipe.dtype}
    return frame


def report(frame: pd.DataFrame) -> str:
    lines = []
    for name in frame.columns[frame.columns.get_loc(_OWN) :]:
        found = evaluate(frame[name], frame.correct, groups=frame.passage)
        change = signed(lead(frame, name, _OWN))
        lines.append([name, with_interval(found.auroc), change, with_interval(found.ece)])
    counts = ", ".join(f"{sum(frame.dataset == one)} of {name}" for one, name in DATASETS.items())
    text = (
        f"`repro calibrate --dtype {frame.attrs['dtype']}` on {len(frame)} questions ({counts}), "
        f"of which the model answers {frame.correct.mean():.0%} rightly. Its own calibrator and "
        "the paper's features are scored out of fold. The portable one was fitted on another "
        "model's answers to questions that include these, which can only favour it."
    )
    return f"{text}\n\n{table(['Method', 'AUROC', 'Against its own', 'ECE'], lines)}"


def sections(results: Path) -> dict[str, Section]:
    """A section for each model that has results."""
    files = sorted(results.glob("calibrator-*.parquet"))
    frames = (pages.load(results, file.stem) for file in files)
    return {f"A calibrator for {one.attrs['model']}": Section(report(one)) for one in frames}
