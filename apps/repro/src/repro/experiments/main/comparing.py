"""The methods side by side, and the paper's claims about them, from their scores alone."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import pandas as pd
from calibrate import evaluate, with_interval
from sklearn.metrics import roc_auc_score

from repro.experiments.main.scoring import METHODS
from repro.reporting.figures import save_plots
from repro.reporting.findings import (
    Claim,
    Section,
    above,
    area,
    below,
    lead,
    short,
    signed,
)
from repro.reporting.tables import table
from repro.study.methods import OURS, PAPER
from repro.study.profiles import DATASETS

_SAMPLING = ("Regular Entropy", "Semantic Entropy")
_PROBABILITIES = (OURS, PAPER, "KnowingMore", "Lookback Lens")
# AUROC with Llama-3.2-3B and, in parentheses, Gemma-3-4B, for each of the data sets.
_IN_THE_PAPER = {
    PAPER: (".748 (.703)", ".671 (.650)", ".727 (.706)"),
    "PPL": (".622 (.639)", ".582 (.605)", ".592 (.561)"),
    "P(True)": (".573 (.545)", ".567 (.525)", ".557 (.548)"),
    "Regular Entropy": (".720 (.658)", ".651 (.617)", ".654 (.570)"),
    "Semantic Entropy": (".714 (.590)", ".614 (.530)", ".528 (.574)"),
    "Attention Score": (".513 (.529)", ".478 (.507)", ".509 (.523)"),
    "Focus": (".703 (.653)", ".701 (.645)", ".690 (.574)"),
    "KnowingMore": (".692 (.620)", ".590 (.532)", ".623 (.598)"),
    "Utility Ranker": (".658 (.642)", ".597 (.545)", ".593 (.564)"),
}
_PAPERS_AUPRC = (".833 (.684)", ".934 (.814)", ".778 (.627)")
_PAPERS_ECE = (".041 (.008)", ".006 (.017)", ".021 (.062)")
_METHOD = """\
Each trained method is scored out of fold: a row's score comes from a fit on the other four folds \
of articles, so every row can be used. Flowtrust is fitted on the three data sets together, as the \
shipped calibrator is. Each trained rival is fitted both that way and on each data set alone, and \
the better figure is shown. Flowtrust's features were chosen on four of the five folds, so only \
the lines marked "test fold" are independent of that choice. "Sampled" rows are those with the \
ten sampled answers that the two entropy baselines need.

Cost is the time to answer and score a question, divided by the time of plain generation. The \
tables give its median and range over {timed} questions, with nothing cached. Flowtrust and the \
paper's method run on [packed weights](../performance.md#packed-weights), as users get them. The \
baselines answer with stock transformers, and packing would speed them up too.

Where a baseline's definition names a model that is not used here, the nearest small one replaces \
it. Semantic Entropy and the Utility Ranker's training targets use nli-deberta-v3-xsmall. Focus \
finds keywords with TextBlob's tagger instead of spaCy's, and takes its IDF from the study's \
passages. The Utility Ranker starts from {encoder}. It trains on {utility} other questions from \
each data set, each with five passages retrieved by TF-IDF."""


def report(frame: pd.DataFrame, figures: Path) -> Section:
    first, *others = frame.model.unique()
    own, costs = frame[frame.model == first], frame.attrs["costs"]
    encoder, utility = short(frame.attrs["encoder"]), frame.attrs["utility"]
    parts = [_METHOD.format(timed=len(costs[OURS]), encoder=encoder, utility=utility)]
    parts += ["Flowtrust's AUROC, and its lead over the best rival on those rows:", _summary(frame)]
    for at, (dataset, title) in enumerate(DATASETS.items()):
        rows = own[own.dataset == dataset]
        scores = {name: rows[name] for name in METHODS if rows[name].notna().all()}
        probabilities = {name: rows[name] for name in _PROBABILITIES}
        heading = f"{title}, {short(first)} (n = {len(rows)})"
        plots = save_plots(figures, dataset, heading, scores, probabilities, rows.correct)
        parts += [f"### {title}", f"{short(first)} answered {rows.correct.mean():.0%} correctly."]
        parts += [_areas(rows, costs, at), _other_metrics(rows)]
        parts += [f"The paper's own AUPRC is {_PAPERS_AUPRC[at]}, and its ECE {_PAPERS_ECE[at]}."]
        parts += [plots]
    for model in others:
        by_dataset = {title: _part(frame, model, name) for name, title in DATASETS.items()}
        header = [f"{title} (n = {len(rows)})" for title, rows in by_dataset.items()]
        lines = [
            [name, *(with_interval(area(rows, name)) for rows in by_dataset.values())]
            for name in METHODS
        ]
        parts += [f"### {short(model)}", "AUROC; a dash means that the method was not run."]
        parts += [table(["Method", *header], lines)]
    return Section("\n\n".join(parts), list(_claims(own)))


def cost(ratios: list[float]) -> str:
    low, middle, high = np.percentile(ratios, [0, 50, 100])
    return f"{middle:.1f} ({low:.1f} to {high:.1f})"


def _part(frame: pd.DataFrame, model: str, dataset: str) -> pd.DataFrame:
    return frame[(frame.model == model) & (frame.dataset == dataset)]


def _sampled(rows: pd.DataFrame) -> pd.DataFrame:
    return rows.dropna(subset=list(_SAMPLING))


def _best(rows: pd.DataFrame, names: Sequence[str]) -> str:
    complete = [name for name in names if rows[name].notna().all()]
    return max(complete, key=lambda name: float(roc_auc_score(rows.correct, rows[name])))


def _summary(frame: pd.DataFrame) -> str:
    lines = []
    for model in frame.model.unique():
        for dataset, title in DATASETS.items():
            rows = _part(frame, model, dataset)
            subsets = {"all": rows}
            if model == frame.model.iloc[0]:
                subsets |= {"sampled": _sampled(rows), "test fold": rows[rows.split == "test"]}
                subsets |= {} if rows.answerable.all() else {"answerable": rows[rows.answerable]}
            for name, some in subsets.items():
                if some.correct.nunique() == 2:
                    best = _best(some, METHODS[1:])
                    line = [short(model), title, name, len(some), with_interval(area(some, OURS))]
                    lines.append([*line, best, signed(lead(some, OURS, best))])
    return table(["Model", "Data set", "Rows", "n", OURS, "Best rival", "Lead"], lines)


def _areas(rows: pd.DataFrame, costs: dict[str, list[float]], dataset: int) -> str:
    both = rows, _sampled(rows)
    header = ["Method", "Cost", f"AUROC (n = {len(rows)})", "Flowtrust's lead"]
    header += [f"Sampled rows (n = {len(both[1])})", "Flowtrust's lead", "Paper's models"]
    lines = []
    for name in METHODS:
        line = [name, cost(costs[name])]
        for some in both:
            line += [with_interval(area(some, name)), signed(lead(some, OURS, name))]
        lines.append([*line, _IN_THE_PAPER[name][dataset] if name in _IN_THE_PAPER else "-"])
    return table(header, lines)


def _other_metrics(rows: pd.DataFrame) -> str:
    lines = []
    for name in METHODS:
        if len(some := rows.dropna(subset=name)):
            m = evaluate(
                some[name],
                some.correct,
                judge_scores=some.judge_score,
                groups=some.passage,
                probabilities=name in _PROBABILITIES,
            )
            metrics = m.auprc, m.spearman, m.pearson, m.accuracy, m.ece
            lines.append([name, m.n, *map(with_interval, metrics)])
    return table(["Method", "n", "AUPRC", "Spearman", "Pearson", "Accuracy", "ECE"], lines)


def _claims(frame: pd.DataFrame) -> Iterator[Claim]:
    calls = f"{frame.attrs['study']['budget']} calls"
    for dataset in DATASETS:
        yield from beats_its_baselines(frame[frame.dataset == dataset], PAPER, dataset, calls)
    ece = evaluate(frame[PAPER], frame.correct, groups=frame.passage).ece
    yield Claim("It is well calibrated (ECE at most 0.062)", with_interval(ece), below(ece, 0.062))


def beats_its_baselines(
    rows: pd.DataFrame, method: str, dataset: str, calls: str
) -> Iterator[Claim]:
    """The paper's main claim, judged by the smaller lead: on all rows, or on the sampled ones."""
    # On HotpotQA the paper itself comes second, to Focus.
    but = " but Focus" * (dataset == "hotpotqa")
    names = [name for name in _IN_THE_PAPER if name != PAPER and not (but and name == "Focus")]
    usable = [some for some in (rows, _sampled(rows)) if some.correct.nunique() == 2]
    bests = [(some, _best(some, names)) for some in usable]
    gaps = [(lead(some, method, best), best) for some, best in bests]
    if found := [(gap, best) for gap, best in gaps if gap is not None]:
        gap, best = min(found, key=lambda pair: pair[0].value)
        text = f"Its method beats its baselines{but} on {DATASETS[dataset]}"
        yield Claim(text, f"{signed(gap)} against {best}, with {calls}", above(gap))
