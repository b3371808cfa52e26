"""Curves for several methods on the same rows, as matplotlib figures that need no pyplot."""

from collections.abc import Callable, Mapping
from itertools import cycle
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from calibrate.inputs import as_labels, as_probabilities, as_scores
from calibrate.metrics import Labels, Scores, both_classes, probability_bins, risk_coverage

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Curve = tuple[Scores, Scores, str]  # x, y, and the number that the legend quotes

# Okabe and Ito's palette without its yellow. Dashes tell the lines apart in grey too.
_COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
_DASHES = ("-", "--", "-.", ":")
_DIAGONAL = (0.0, 1.0)


def roc_plot(scores: Mapping[str, ArrayLike], labels: ArrayLike, title: str = "") -> "Figure":
    """ROC curves, with each AUROC in the legend."""
    from sklearn import metrics  # slow to import

    def curve(score: Scores, correct: Labels) -> Curve:
        x, y, _ = metrics.roc_curve(both_classes(correct, len(score)), score)
        return x, y, f"AUROC {metrics.auc(x, y):.3f}"

    axes = ("Share of wrong answers accepted", "Share of correct answers accepted")
    return _draw(scores, labels, curve, title, axes, lambda _: _DIAGONAL)


def precision_recall_plot(
    scores: Mapping[str, ArrayLike], labels: ArrayLike, title: str = ""
) -> "Figure":
    """Precision-recall curves, with each AUPRC in the legend."""
    from sklearn import metrics  # slow to import

    def curve(score: Scores, correct: Labels) -> Curve:
        y, x, _ = metrics.precision_recall_curve(both_classes(correct, len(score)), score)
        return x, y, f"AUPRC {metrics.average_precision_score(correct, score):.3f}"

    axes = ("Recall of correct answers", "Precision")
    return _draw(scores, labels, curve, title, axes, lambda p: (p, p), drawstyle="steps-post")


def reliability_plot(
    scores: Mapping[str, ArrayLike], labels: ArrayLike, title: str = ""
) -> "Figure":
    """The share correct in each of ten equal bins of probability, with each ECE in the legend."""

    def curve(score: Scores, correct: Labels) -> Curve:
        bins = probability_bins(as_probabilities(score))
        _, level, counts = np.unique(bins, return_inverse=True, return_counts=True)
        x, y = np.bincount(level, score) / counts, np.bincount(level, correct) / counts
        return x, y, f"ECE {np.average(np.abs(x - y), weights=counts):.3f}"

    axes = ("Predicted probability", "Share correct")
    return _draw(scores, labels, curve, title, axes, lambda _: _DIAGONAL, marker="o")


def risk_coverage_plot(
    scores: Mapping[str, ArrayLike], labels: ArrayLike, title: str = ""
) -> "Figure":
    """The risk among accepted answers as more are accepted, with each area in the legend."""

    def curve(score: Scores, correct: Labels) -> Curve:
        found = risk_coverage(score, correct)
        area = np.diff(found.coverage, prepend=0) @ found.risk
        return np.r_[0, found.coverage], np.r_[found.risk[0], found.risk], f"area {area:.3f}"

    axes = ("Coverage: share of answers accepted", "Risk: share of accepted answers that are wrong")
    return _draw(
        scores, labels, curve, title, axes, lambda p: (1 - p, 1 - p), drawstyle="steps-pre"
    )


def _draw(
    scores: Mapping[str, ArrayLike],
    labels: ArrayLike,
    curve: Callable[[Scores, Labels], Curve],
    title: str,
    axis_names: tuple[str, str],
    reference: Callable[[float], tuple[float, float]],
    drawstyle: str = "default",
    marker: str = "",
) -> "Figure":
    """Draw one line for each method, and a straight grey line to compare them with.

    `reference` takes the share of correct answers, and gives the grey line's height at 0 and at 1.
    """
    from matplotlib.figure import Figure  # only plotting pays for importing matplotlib

    if not scores:
        raise ValueError("Expected the scores of at least one method, got none.")
    correct = as_labels(labels, np.size(labels))
    figure = Figure(figsize=(5.5, 5.2 + 0.22 * len(scores)), dpi=150, layout="constrained")
    axes = figure.add_subplot()
    lines, entries = [], []
    for (name, values), colour, dash in zip(scores.items(), cycle(_COLOURS), cycle(_DASHES)):
        x, y, summary = curve(as_scores(values, f"scores for {name!r}", len(correct)), correct)
        lines += axes.plot(x, y, color=colour, linestyle=dash, drawstyle=drawstyle, marker=marker)
        entries.append(f"{name} ({summary})")
    axes.plot((0, 1), reference(float(correct.mean())), color="0.6", linewidth=0.8, zorder=1)
    axes.set(xlabel=axis_names[0], ylabel=axis_names[1], xlim=(-0.02, 1.02), ylim=(-0.02, 1.02))
    axes.set_title(title, parse_math=False)
    axes.grid(color="0.93")
    axes.spines[["top", "right"]].set_visible(False)
    # The text is set afterwards, because matplotlib may drop a label that starts with "_".
    legend = figure.legend(lines, [""] * len(lines), loc="outside lower center", frameon=False)
    for text, entry in zip(legend.get_texts(), entries, strict=True):
        text.set(text=entry, parse_math=False)
    return figure
