"""Verdicts and held-out figures, for a person at a terminal."""

import re
from collections.abc import Iterable, Sequence

from calibrate import Metrics, with_interval
from rich.console import Console
from rich.table import Table
from rich.text import Text

from flowtrust.evaluating.audit import Audit
from flowtrust.report import percent
from flowtrust.report.figures import figures, share
from flowtrust.report.marking import LEADS, marked, pieces
from flowtrust.verdict import Evidence, Sentence, Verdict

_SUPPORT = {
    "one": "the passages support one answer",
    "several": "the passages support several different answers",
    "none": "the context seems to hold no answer to this question",
}
_COLOURS = {"supported": "blue", "unsupported": "yellow", "contradicted": "red", "no_claim": "dim"}
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def show(verdict: Verdict, passages: Sequence[str], console: Console) -> None:
    def line(label: str, text: str, style: str = "") -> None:
        console.print(Text.assemble((f"{label:<12}", "dim"), (_printable(text), style)))

    checked = [sentence for sentence in verdict.sentences if sentence.state]
    for sentence in checked:
        _show_sentence(sentence, console)
    if checked:
        console.print()
    else:
        line("Answer", verdict.answer or "(empty)", "bold")
    caveat = "" if verdict.calibrated else " (not calibrated)"
    line("Confidence", f"{percent(verdict.confidence)}{caveat}", "bold")
    if verdict.decision:
        line("Decision", f"{verdict.decision}. {verdict.guarantee}")
    for caveat in verdict.caveats:
        line("Caveat", caveat, "yellow")
    if checked:
        if verdict.support == "none":
            line("Support", _SUPPORT["none"])
        return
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
        console.print(
            Text.assemble("\n", (number, "dim"), _marked(pieces(passage, spans), console))
        )


def show_audit(audit: Audit, console: Console) -> None:
    for label, text in figures(audit):
        console.print(Text.assemble((f"{label:<14}", "dim"), _printable(text)))
    if audit.groups:
        groups = Table("Group", "Answers", "Unsupported", "Out of scope", box=None, pad_edge=False)
        for name, one in audit.groups.items():
            cells = str(one.answers), share(one.unsupported), str(one.out_of_scope)
            groups.add_row(Text(_printable(name)), *map(Text, cells))
        console.print()
        console.print(groups)
    console.print("\nThe worst sentences:")
    for worst in audit.worst:
        console.print(Text(_printable(f"Row {worst.id}"), "dim"))
        _show_sentence(worst.sentence, console)


def _show_sentence(sentence: Sentence, console: Console) -> None:
    state = sentence.state or "supported"  # a model's own answer has none
    number = "" if state == "no_claim" else percent(sentence.confidence or 0)
    label = f"{(sentence.state or 'answer').replace('_', ' '):<13}{number:>4}  "
    console.print(Text.assemble((label, _COLOURS[state]), _marked(marked(sentence), console)))
    sources = [(LEADS[state], span) for span in sentence.evidence[:1]]
    sources += [("Disputed by", span) for span in (sentence.disputed_by,) if span]
    for lead, span in sources:
        where = span.passage_id or f"passage {span.passage + 1}"
        console.print(Text(_printable(f"{' ' * len(label)}{lead} {where}: {span.text}"), "dim"))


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


def _marked(parts: Iterable[tuple[str, bool]], console: Console) -> Text:
    text = Text()
    for part, is_marked in parts:
        # Without colour, as in a pipe, brackets make the mark.
        bracketed = f"[[{part}]]" if is_marked and not console.is_terminal else part
        text.append(_printable(bracketed), "bold reverse" if is_marked else "")
    return text


def _printable(text: str) -> str:
    """Keeps a document's control characters from steering the terminal."""
    return _CONTROL.sub(" ", text)
