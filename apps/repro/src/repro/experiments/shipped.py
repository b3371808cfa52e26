"""The calibrator that ships, on the articles that no fitting or choice has seen."""

from pathlib import Path

import numpy as np
import pandas as pd
from calibrate import evaluate
from calibrate.metrics import probability_bins
from flowtrust.cli.display import with_interval

from repro.baselines import BASELINES
from repro.figures import save_plots
from repro.findings import Section, area, lead, short, signed
from repro.methods import OURS, PAPER
from repro.profiles import DATASETS
from repro.study import Study
from repro.tables import table

_SAMPLING = ["Regular Entropy", "Semantic Entropy"]


def measure(study: Study) -> pd.DataFrame:
    rows = study.with_baselines(study.first)
    test = rows.within("test")
    sampling = {name: BASELINES[name].score(test, test) for name in _SAMPLING}
    frame = test.frame(study.held_out_scores(test) | sampling)
    frame.attrs = {"model": study.first.model, "fitted": len(rows) - len(test)}
    return frame


def report(frame: pd.DataFrame, figures: Path) -> Section:
    squad = frame[frame.dataset == "squad"]
    scores = {name: squad[name] for name in (OURS, PAPER, "PPL")}
    title = f"SQuAD 2.0, test articles (n = {len(squad)})"
    plots = save_plots(figures, "shipped", title, scores, {OURS: squad[OURS]}, squad.correct)
    quality = []
    for dataset, name in DATASETS.items():
        rows = frame[frame.dataset == dataset]
        m = evaluate(rows[OURS], rows.correct, groups=rows.passage)
        metrics = map(with_interval, (m.auroc, m.auprc, m.ece, m.brier))
        quality.append([name, m.n, f"{rows.correct.mean():.0%}", *metrics])
    parts = [
        f"{short(frame.attrs['model'])}, fitted on {frame.attrs['fitted']} rows of the three data "
        f"sets and tested on {len(frame)}. The aims on SQuAD are an AUROC of 0.85, an ECE of 0.04, "
        "and a lead of 0.05 over each rival, on answerable questions too.",
        table(["Test rows", "n", "Right", "AUROC", "AUPRC", "ECE", "Brier"], quality),
        "If the SQuAD rows' probabilities were exactly right, chance alone would show an ECE of "
        f"{_ece_by_chance(squad[OURS].to_numpy())} at this size.",
        "Against its rivals on SQuAD:",
        _paired(squad, list(scores)),
        "On those of the rows that have ten samples each:",
        _paired(squad.dropna(subset=_SAMPLING), [*scores, *_SAMPLING]),
        plots,
    ]
    return Section("\n\n".join(parts))


def _ece_by_chance(probabilities: np.ndarray) -> str:
    """The median and the middle 95%, over labels drawn from the probabilities themselves."""
    bins, rng = probability_bins(probabilities), np.random.default_rng(0)
    gaps = (rng.random((1000, len(probabilities))) < probabilities) - probabilities
    errors = sum(abs(gaps[:, bins == one].sum(1)) for one in np.unique(bins)) / len(probabilities)
    low, middle, high = np.percentile(errors, [2.5, 50, 97.5])
    return f"{middle:.3f} [{low:.3f}, {high:.3f}]"


def _paired(rows: pd.DataFrame, methods: list[str]) -> str:
    header, lines = ["Method"], [[name] for name in methods]
    for title, some in (("AUROC", rows), ("Answerable only", rows[rows.answerable])):
        header += [f"{title} (n = {len(some)})", "Flowtrust's lead"]
        for line, name in zip(lines, methods, strict=True):
            line += [with_interval(area(some, name)), signed(lead(some, OURS, name))]
    return table(header, lines)
