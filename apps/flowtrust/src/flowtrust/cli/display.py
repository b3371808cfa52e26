"""Verdicts and held-out figures, for a person at a terminal."""

import re
from collections.abc import Sequence

from calibrate import Metrics, with_interval
from rich.console import Console
from rich.text import Text

from flowtrust.verdict import Evidence, Verdict

_SUPPORT = {
    "one": "the passages support one answer",
    "several": "the passages support several different answers",
    "none": "the context seems to hold no answer to this question",
}
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def show(verdict: Verdict, passages: Sequence[str], console: Console) -> None:
    def line(label: str, text: str, style: str = "") -> None:
        console.print(Text.assemble((f"{label:<12}", "dim"), (_printable(text), style)))

    caveat = "" if verdict.calibrated else " (not calibrated for these settings)"
    line("Answer", verdict.answer or "(empty)", "bold")
    line("Confidence", f"{verdict.confidence:.0%}{caveat}", "bold")
    if verdict.decision:
        line("Decision", f"{verdict.decision}. {verdict.guarantee}")
    if verdict.support:
        line("Support", _SUPPORT[verdict.support])
    for rival in verdict.rivals:
        source = "not in the context" if rival.passage is None else f"passage {rival.passage + 1}"
        line("Rival", f"{rival.text} ({rival.mass:.0%}; {source})")
    if drivers := list(verdict.drivers.items())[:3]:
        line("Moved by", ", ".join(f"{name} {move:+.2f}" for name, move in drivers))
    line("Evidence", _listed(verdict.evidence))
    for sentence in verdict.sentences:
        line("Sentence", f"{sentence.text} <- {_listed(sentence.evidence)}")
    for index, passage in enumerate(passages):
        spans = [span for span in verdict.evidence if span.passage == index]
        number = f"{index + 1}. " if len(passages) > 1 else ""
        console.print(Text.assemble("\n", (number, "dim"), _highlighted(passage, spans, console)))


def describe(metrics: Metrics) -> str:
    """Held-out figures, one to a line."""
    figures = {
        "AUROC": metrics.auroc,
        "AUPRC": metrics.auprc,
        "Accuracy": metrics.accuracy,
        "ECE": metrics.ece,
        "Brier": metrics.brier,
    }
    lines = (f"  {name:<9}{with_interval(figure)}" for name, figure in figures.items())
    return "\n".join([f"On {metrics.n} held-out rows, with 95% intervals:", *lines])


def _listed(evidence: Sequence[Evidence]) -> str:
    return ", ".join(f"{span.text} ({span.score:.0%})" for span in evidence)


def _highlighted(passage: str, spans: Sequence[Evidence], console: Console) -> Text:
    text, at = Text(), 0
    for span in sorted(spans, key=lambda span: span.start):
        # Without colour, as in a pipe, brackets mark the evidence.
        marked = span.text if console.is_terminal else f"[[{span.text}]]"
        text.append(_printable(passage[at : span.start]))
        text.append(_printable(marked), "bold reverse")
        at = span.end
    return text.append(_printable(passage[at:]))


def _printable(text: str) -> str:
    """Keeps a document's control characters from steering the terminal."""
    return _CONTROL.sub(" ", text)
