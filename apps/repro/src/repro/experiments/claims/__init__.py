"""`repro dev` and `repro publish`: the checker on other models' answers."""

from collections.abc import Collection, Sequence
from pathlib import Path

import numpy as np
import pandas as pd
from flowtrust import FlowtrustError
from flowtrust.research import Checker
from verifier import DEFAULT

from repro.experiments.claims import report, travelling
from repro.experiments.claims.measures import TEST_SETS
from repro.experiments.claims.scoring import pipeline_for, scored
from repro.reporting import pages
from repro.study.lab import Lab
from repro.training.rows import DEVELOPMENT, development_rows, test_rows

_WRONG_IN_TRAINING = 0.31  # of RAGTruth QA's whole training split


def develop(
    lab: Lab, only: Sequence[str], scale: int, verifier: str | None, calibrator: Path | None
) -> None:
    names = _chosen(only, DEVELOPMENT)
    pipeline = pipeline_for(verifier, calibrator, lab.out / "cache", lab.workers.device)
    sets = (scored(pipeline, name, development_rows(name, lab.labelled, scale)) for name in names)
    frame = pd.concat(sets, ignore_index=True)
    last = pages.load(lab.out, "dev") if (lab.out / "dev.parquet").exists() else None
    pages.save(frame, lab.out, "dev")
    checker = pipeline.calibrator.checker
    parts = report.development(frame, last), travelling.report(checker) if checker else ""
    lab.publish("dev", "\n\n".join(filter(None, parts)))


def publish(
    lab: Lab, only: Sequence[str], verifier: str | None, calibrator: Path | None, results: Path
) -> None:
    """The sets that the same checker was tested on earlier stay in its table."""
    names = _chosen(only, TEST_SETS)
    pipeline = pipeline_for(verifier, calibrator, lab.out / "cache", lab.workers.device)
    if (checker := pipeline.calibrator.checker) is None:
        raise FlowtrustError(f"The calibrator in {calibrator} has no checker.")
    label = Path(calibrator or verifier or DEFAULT).name
    notes = {"name": label, "id": checker.id, "f1": _best_for_f1(checker)}
    earlier = [one for one in tables(results) if one.attrs == notes]
    sets = {name: rows for one in earlier for name, rows in one.groupby("dataset")}
    for name in names:
        sets[name] = scored(pipeline, name, test_rows(name, lab.labelled))
        frame = pd.concat(sets.values(), ignore_index=True)
        frame.attrs = {**notes}
        pages.save(frame, results, f"claims-{label}")


def page(frames: Sequence[pd.DataFrame]) -> str:
    parts = (f"## The verifier `{x.attrs['name']}`\n\n{report.tests(x)}" for x in frames)
    return "\n\n".join(["# Checking other models' answers", *parts])


def summaries(frames: Sequence[pd.DataFrame]) -> dict[str, str]:
    """The tables of the short page, by their names in its notes."""
    return {"checking": report.summary(frames), "accepting": report.accepting(frames[0])}


def tables(results: Path) -> list[pd.DataFrame]:
    """Each checker's scores, the default one's first."""
    frames = (pages.load(results, file.stem) for file in sorted(results.glob("claims-*.parquet")))
    return sorted(frames, key=lambda one: one.attrs["name"] != DEFAULT)


def _best_for_f1(checker: Checker) -> float:
    """The confidence to flag at, from the development answers of RAGTruth QA."""
    rows = [row for row in checker.held_out if row.dataset == "ragtruth-qa"]
    if not rows:
        return 0.5
    scores, correct = np.array([x.probability for x in rows]), np.array([x.correct for x in rows])
    found, alarms = ((scores[correct == side] <= scores[:, None]).mean(1) for side in (False, True))
    wrong = _WRONG_IN_TRAINING
    return float(scores[(found / (wrong * (1 + found) + (1 - wrong) * alarms)).argmax()])


def _chosen(only: Sequence[str], known: Collection[str]) -> list[str]:
    if unknown := set(only) - set(known):
        raise FlowtrustError(f"There is no set '{min(unknown)}'; choose from {', '.join(known)}.")
    return [name for name in known if not only or name in only]
