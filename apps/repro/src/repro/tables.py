"""Markdown tables that also read well in a terminal."""

from collections.abc import Iterable, Sequence

from calibrate import Estimate
from scipy.stats import binomtest


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    cells = [list(header), *([str(cell) for cell in row] for row in rows)]
    widths = [max(3, *map(len, column)) for column in zip(*cells, strict=True)]
    cells.insert(1, ["-" * width for width in widths])
    return "\n".join(
        "| " + " | ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)) + " |"
        for row in cells
    )


def proportion(flags: Sequence[bool]) -> Estimate | None:
    """The share that is true, with a 95% Wilson interval."""
    if not len(flags):
        return None
    test = binomtest(int(sum(flags)), len(flags))
    return Estimate(float(test.statistic), *map(float, test.proportion_ci(method="wilson")))
