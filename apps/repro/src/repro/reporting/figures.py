"""The standard plots of a comparison of detectors."""

from collections.abc import Mapping
from io import BytesIO
from pathlib import Path

from calibrate import precision_recall_plot, reliability_plot, risk_coverage_plot, roc_plot
from flowtrust.research import write_whole
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

Scores = Mapping[str, ArrayLike]


def save_plots(
    folder: Path, name: str, title: str, scores: Scores, probabilities: Scores, labels: ArrayLike
) -> str:
    """Returns markup that shows them. `probabilities` are the scores that claim calibration."""
    figures = {
        "roc": roc_plot(scores, labels, title),
        "precision-recall": precision_recall_plot(scores, labels, title),
        "risk-coverage": risk_coverage_plot(scores, labels, title),
        "reliability": reliability_plot(probabilities, labels, title),
    }
    return " ".join(save(figure, folder, f"{name}-{kind}", 380) for kind, figure in figures.items())


def save(figure: Figure, folder: Path, name: str, width: int) -> str:
    """Returns markup that shows the figure on a page that lies beside its folder."""
    picture = BytesIO()
    figure.savefig(picture, format="png", dpi=90)
    write_whole(folder / f"{name}.png", picture.getvalue())
    return f'<img src="{folder.name}/{name}.png" alt="{name.replace("-", " ")}" width="{width}">'
