"""The reproduction's curves, drawn from its test rows."""

import csv
from dataclasses import dataclass
from importlib.resources import files
from io import BytesIO

import numpy as np
from calibrate import reliability_plot, risk_coverage_plot, roc_plot

_PROBABILITIES = 3  # the first three methods give probabilities, and the others only scores


@dataclass(frozen=True)
class Plot:
    title: str
    caption: str
    svg: bytes


def read_scores() -> tuple[dict[str, np.ndarray], np.ndarray]:
    """Each method's scores by its name, ours first, and whether each answer was correct."""
    header, *rows = csv.reader((files("demo") / "reproduction.csv").read_text("utf-8").splitlines())
    scores = dict(zip(header, np.array(rows, float).T, strict=True))
    return scores, scores.pop("correct").astype(bool)


def draw(scores: dict[str, np.ndarray], correct: np.ndarray) -> list[Plot]:
    probabilities = dict([*scores.items()][:_PROBABILITIES])
    figures = {
        (
            "Does it tell right from wrong?",
            "ROC. Closer to the top left is better; the grey line is guessing.",
        ): roc_plot(scores, correct),
        (
            "Does 80% mean 80%?",
            "Reliability. On the grey line, a confidence matches the share that is right.",
        ): reliability_plot(probabilities, correct),
        (
            "What does abstaining buy?",
            "Risk and coverage. Lower is better; the grey line is accepting at random.",
        ): risk_coverage_plot(scores, correct),
    }
    plots = []
    for (title, caption), figure in figures.items():
        # Smaller than for print, so that the labels can be read with three plots in a row.
        figure.set_size_inches(figure.get_size_inches() - 1)
        figure.savefig(svg := BytesIO(), format="svg", transparent=True)
        plots.append(Plot(title, caption, svg.getvalue()))
    return plots
