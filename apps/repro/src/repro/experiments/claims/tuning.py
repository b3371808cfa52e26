"""`repro tune`: `flowtrust fit` as a user runs it, on chat replies that training never saw.

BEGIN counts a reply's opinions as wrong, as a user with a standard of their own might.
"""

import json
import subprocess
import sys
import time
from collections.abc import Sequence
from pathlib import Path

import pandas as pd
from calibrate import auroc_difference
from flowtrust.research.running import write_whole

from repro.data.claims import Judged, load_claims
from repro.data.question import digest
from repro.experiments.claims.measures import area, levels, share
from repro.experiments.claims.scoring import pipeline_for, scored
from repro.reporting.findings import signed
from repro.reporting.tables import table
from repro.study.lab import Lab
from repro.study.methods import OURS

_SET, _TESTED = "begin-wow", 400


def run(lab: Lab, counts: Sequence[int], verifier: str | None) -> None:
    """Each source text gives one reply, so the labelled and the tested rows share none."""
    shuffled = sorted(load_claims(_SET, lab.labelled), key=lambda row: digest(row.id))
    rows = sorted({row.group: row for row in shuffled}.values(), key=lambda row: digest(row.group))
    tested, pool = rows[:_TESTED], rows[_TESTED:]

    def answers(named: str | None, calibrator: Path | None) -> pd.DataFrame:
        pipeline = pipeline_for(named, calibrator, lab.out / "cache", lab.workers.device)
        return levels(scored(pipeline, _SET, tested))[0]

    before = answers(verifier, None)
    lines = [["0", area(before, OURS), "", *_accepted(before), ""]]
    for count in counts:
        folder = lab.out / "tune" / str(count)
        minutes = _fit(pool[:count], folder, verifier)
        after = answers(None, folder)
        gain = auroc_difference(after[OURS], before[OURS], before.correct, before.group)
        lines.append([str(count), area(after, OURS), signed(gain), *_accepted(after), minutes])
    header = ["Labels", f"AUROC (n = {len(before)})", "Gain", "Sound ones accepted at 20%"]
    lab.publish("tune", table([*header, "Accepted ones wrong", "Minutes"], lines))


def _fit(rows: Sequence[Judged], folder: Path, verifier: str | None) -> str:
    file = folder.with_suffix(".jsonl")
    given = (
        {"question": x.question, "context": x.passages, "answer": x.answer, "correct": x.correct}
        for x in rows
    )
    write_whole(file, "\n".join(map(json.dumps, given)).encode())
    line = [str(Path(sys.executable).with_name("flowtrust")), "fit", str(file), f"--out={folder}"]
    began = time.monotonic()
    subprocess.run(line + [f"--verifier={verifier}"] * bool(verifier), check=True, stdout=2)
    return f"{(time.monotonic() - began) / 60:.0f}"


def _accepted(answers: pd.DataFrame) -> tuple[str, str]:
    accepted = answers["at 0.2"].astype(bool)
    return share(answers[answers.correct], accepted), share(answers[accepted], ~answers.correct)
