"""`repro dev` and `repro publish`: the checker on other models' answers."""

from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from flowtrust import FlowtrustError
from flowtrust.research.checking import Checker
from flowtrust.research.running import Pipeline
from verifier import DEFAULT

from repro.data.claims import Judged
from repro.experiments.claims import baselines, report, travelling
from repro.experiments.claims.measures import test_sets
from repro.experiments.claims.scoring import pipeline_for, scored
from repro.reporting import pages
from repro.study.lab import Lab
from repro.training.rows import development_rows, development_sets, test_rows

_WRONG_IN_TRAINING = 0.31  # of RAGTruth QA's whole training split


def develop(
    lab: Lab, only: Sequence[str], scale: int, verifier: str | None, calibrator: Path | None
) -> None:
    names = _chosen(only, development_sets(verifier))
    pipeline = pipeline_for(verifier, calibrator, lab.out / "cache", lab.workers.device)
    sets = (scored(pipeline, name, development_rows(name, lab.labelled, scale)) for name in names)
    frame = pd.concat(sets, ignore_index=True)
    last = pages.load(lab.out, "dev") if (lab.out / "dev.parquet").exists() else None
    pages.save(frame, lab.out, "dev")
    parts = report.development(frame, last), travelling.report(pipeline.checker)
    lab.publish("dev", "\n\n".join(filter(None, parts)))


def publish(
    lab: Lab, only: Sequence[str], verifier: str | None, calibrator: Path | None, results: Path
) -> None:
    """The sets that the same checker was tested on earlier stay in its table."""
    label = Path(calibrator or verifier or DEFAULT).name
    pipeline = pipeline_for(verifier, calibrator, lab.out / "cache", lab.workers.device)
    notes = {"name": label, "id": pipeline.checker.id, "f1": _best_for_f1(pipeline.checker)}
    rows = {name: test_rows(name, lab.labelled) for name in _chosen(only, test_sets(label))}
    _add(pipeline, rows, notes, results / f"claims-{label}.parquet")


def publish_baseline(
    lab: Lab, only: Sequence[str], verifier: str, baseline: str, count: int | None, results: Path
) -> None:
    """`baseline` is "untuned", or a calibrator's folder. With `count`, it reads a sample."""
    settings = lab.out / "cache", lab.workers.device
    if baseline == "untuned":
        label, pipeline = f"untuned-{verifier}", baselines.untuned(verifier, *settings)
    else:
        label, pipeline = Path(baseline).name, pipeline_for(None, Path(baseline), *settings)
    names = _chosen(only, test_sets(verifier))
    rows = {name: baselines.sample(test_rows(name, lab.labelled), count) for name in names}
    _add(pipeline, rows, {"name": label}, results / f"baseline-{label}.parquet")


def _add(
    pipeline: Pipeline, rows: Mapping[str, Sequence[Judged]], notes: dict[str, Any], file: Path
) -> None:
    earlier = [one for one in _tables(file.parent, file.name) if one.attrs == notes]
    sets = {name: own for one in earlier for name, own in one.groupby("dataset")}
    for name, some in rows.items():
        sets[name] = scored(pipeline, name, some)
        frame = pd.concat(sets.values(), ignore_index=True)
        frame.attrs = {**notes}
        pages.save(frame, file.parent, file.stem)


def page(results: Path) -> str:
    parts, others = ["# Checking other models' answers"], _tables(results, "baseline-*.parquet")
    for frame in tables(results):
        title = f"## The verifier `{frame.attrs['name']}`"
        parts += [title, report.tests(frame), *baselines.report(frame, others)]
    return "\n\n".join(parts)


def summaries(frames: Sequence[pd.DataFrame]) -> dict[str, str]:
    """The tables of the short pages, by their names in the notes."""
    abroad, english = (
        [one for one in frames if (one.attrs["name"] == "multilingual") == side]
        for side in (True, False)
    )
    return {
        "checking": report.summary(english),
        "languages": report.summary(abroad) if abroad else "",
    }


def tables(results: Path) -> list[pd.DataFrame]:
    """Each checker's scores, the default one's first."""
    frames = _tables(results, "claims-*.parquet")
    return sorted(frames, key=lambda one: one.attrs["name"] != DEFAULT)


def _tables(results: Path, pattern: str) -> list[pd.DataFrame]:
    return [pages.load(results, file.stem) for file in sorted(results.glob(pattern))]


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
