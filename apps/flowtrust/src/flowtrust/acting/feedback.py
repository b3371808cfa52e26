"""What to tell the writer of an answer that did not pass."""

from json import dumps
from typing import TYPE_CHECKING

from flowtrust.acting.rules import CUT_OFF, is_sound, passes

if TYPE_CHECKING:
    from flowtrust.verdict import Sentence, Verdict

_AGAIN = (
    "Write the answer again, and state only what the sources say. If they do not answer the "
    "question, say so. Do not mention this check."
)


def feedback(verdict: "Verdict") -> str:
    """Empty if the answer passes."""
    if passes(verdict):
        return ""
    faults = [
        f"- {_quoted(sentence.text)} {_fault(sentence)}"
        for sentence in verdict.sentences
        if sentence.state and not is_sound(sentence)
    ]
    if CUT_OFF in verdict.caveats:
        faults.append("- It stops before its end, so make it shorter.")
    return "\n".join(["Your answer did not pass a check against its sources.", *faults, _AGAIN])


def _fault(sentence: "Sentence") -> str:
    said = [_quoted(evidence.text) for evidence in sentence.evidence[:2]]
    if sentence.state == "contradicted":
        return "is contradicted." + (f" The source says: {' '.join(said)}" if said else "")
    if sentence.state == "unsupported":
        return "is not in the sources." + (f" The nearest says: {said[0]}" if said else "")
    if sentence.disputed_by:
        return f"is disputed. Another source says: {_quoted(sentence.disputed_by.text)}"
    return "cites a source that does not exist."


def _quoted(text: str) -> str:
    """On one line and in quotes, so that a source's words can't pass for ours."""
    return dumps(text, ensure_ascii=False)
