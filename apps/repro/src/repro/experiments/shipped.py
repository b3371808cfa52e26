"""The shipped calibrator on the test articles, on which nothing was fitted or chosen."""

from pathlib import Path

import pandas as pd
from calibrate import ece_by_chance, evaluate, with_interval

from repro.reporting.figures import save_plots
from repro.reporting.findings import ACCEPTANCE, Section, acceptance, area, lead, short, signed
from repro.reporting.tables import table
from repro.study.methods import OURS, PAPER, PROBE, VERIFIER, probe_method
from repro.study.profiles import DATASETS, RETRIEVED, RISK
from repro.study.study import Study

_SETS = DATASETS | {full: f"{DATASETS[one]}, all passages" for one, full in RETRIEVED.items()}


def measure(study: Study) -> pd.DataFrame:
    test = study.held_out(study.first)
    fitted = study.both_forms().within("train", "validation")
    probe = probe_method(study.profile.trials)(fitted, test)
    scores = study.held_out_scores(test) | {PROBE: probe, VERIFIER: test.feature("verifier_odds")}
    frame = test.frame({**scores, "accepted": study.accepted(test, scores[OURS])})
    frame.attrs = {"model": study.first.model, "fitted": len(fitted)}
    return frame


def report(frame: pd.DataFrame, figures: Path) -> Section:
    squad = frame[frame.dataset == "squad"]
    scores = {name: squad[name] for name in (OURS, VERIFIER, PROBE, PAPER, "PPL")}
    title = f"SQuAD 2.0, test articles (n = {len(squad)})"
    plots = save_plots(figures, "shipped", title, scores, {OURS: squad[OURS]}, squad.correct)
    sets = {_SETS[name]: rows for name, rows in frame.groupby("dataset", sort=False)}
    quality = []
    for name, rows in sets.items():
        m = evaluate(rows[OURS], rows.correct, groups=rows.passage)
        metrics = map(with_interval, (m.auroc, m.auprc, m.ece, m.brier))
        quality.append([name, m.n, f"{rows.correct.mean():.0%}", *metrics])
    every = sets | {"All": frame}
    accepted = [[name, rows.accepted.sum(), *acceptance(rows)] for name, rows in every.items()]
    parts = [
        f"The calibrator for {short(frame.attrs['model'])} is fitted on {frame.attrs['fitted']} "
        f"rows of the three data sets, and tested here on {len(frame)} others.",
        table(["Test rows", "n", "Right", "AUROC", "AUPRC", "ECE", "Brier"], quality),
        f"With {len(squad)} SQuAD rows, even a perfect calibrator would measure an ECE of "
        f"{with_interval(ece_by_chance(squad[OURS]))}, by chance alone.",
        f"What it accepts at a risk of {RISK:.0%}. [The threshold](#guarantee) was set on all "
        "these rows together, so it promises nothing for one data set.",
        table(["Test rows", "Accepted", *ACCEPTANCE], accepted),
        "Flowtrust against other methods on the SQuAD test rows:",
        _paired(squad, list(scores)),
        plots,
    ]
    return Section("\n\n".join(parts))


def _paired(rows: pd.DataFrame, methods: list[str]) -> str:
    header, lines = ["Method"], [[name] for name in methods]
    for title, some in (("AUROC", rows), ("Answerable only", rows[rows.answerable])):
        header += [f"{title} (n = {len(some)})", "Flowtrust's lead"]
        for line, name in zip(lines, methods, strict=True):
            line += [with_interval(area(some, name)), signed(lead(some, OURS, name))]
    return table(header, lines)
