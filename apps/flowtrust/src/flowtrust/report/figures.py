"""Figures in words, as the terminal and the page both show them."""

from collections.abc import Iterator
from typing import Any

from calibrate import Estimate, with_interval


def percent(share: float) -> str:
    """Rounded, but never up to certainty."""
    return ">99%" if 0.995 <= share < 1 else f"{share:.0%}"


def share(estimate: Estimate | None) -> str:
    if estimate is None:
        return "-"
    interval = f" [{estimate.low:.1%}, {estimate.high:.1%}]"
    return f"{estimate.value:.1%}" + (interval if estimate.low <= estimate.high else "")


def figures(audit: Any) -> Iterator[tuple[str, str]]:
    """A label and a sentence for each figure of an `Audit`."""
    overall, labelled = audit.overall, audit.labelled
    yield "Answers", f"{overall.answers:,}" + f", and {audit.failed:,} failed" * bool(audit.failed)
    yield "Unsupported", f"{share(overall.unsupported)} expected"
    if overall.out_of_scope:
        yield "Out of scope", f"{overall.out_of_scope:,}, for which that is not calibrated"
    for caveat, count in audit.caveats.items():
        yield "Caveat", f"{caveat} ({count:,})"
    if audit.shortfall:
        yield "Warning", audit.shortfall
    if labelled is not None:
        rule = "accepted" if labelled.decided else "with a confidence of 50% or more"
        yield "Labelled", f"{labelled.answers:,}, of which {share(labelled.wrong)} are wrong"
        yield "AUROC", with_interval(labelled.auroc)
        yield "ECE", with_interval(labelled.ece)
        yield "Risk run", f"{share(labelled.risk)} among the {labelled.accepted:,} {rule}"
