"""The four standard plots that compare methods."""

from collections.abc import Mapping
from io import BytesIO
from pathlib import Path

from calibrate import precision_recall_plot, reliability_plot, risk_coverage_plot, roc_plot
from flowtrust.research.running import write_whole
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

Scores = Mapping[str, ArrayLike]


def save_plots(
    folder: Path, name: str, title: str, scores: Scores, probabilities: Scores, labels: ArrayLike
) -> str:
    """Save the four plots, and return the HTML that shows them.

    `probabilities` holds the scores that are meant to be calibrated, for the reliability plot.
    """
    figures = {
        "roc": roc_plot(scores, labels, title),
        "precision-recall": precision_recall_plot(scores, labels, title),
        "risk-coverage": risk_coverage_plot(scores, labels, title),
        "reliability": reliability_plot(probabilities, labels, title),
    }
    return " ".join(save(figure, folder, f"{name}-{kind}", 380) for kind, figure in figures.items())


def save(figure: Figure, folder: Path, name: str, width: int) -> str:
    """Save a figure as PNG, and return an `<img>` tag for a page in the parent of `folder`."""
    picture = BytesIO()
    figure.savefig(picture, format="png", dpi=90)
    write_whole(folder / f"{name}.png", picture.getvalue())
    return f'<img src="{folder.name}/{name}.png" alt="{name.replace("-", " ")}" width="{width}">'
