"""The one Assessor that all visitors share, and what they may ask of it."""

import logging
import re
from concurrent.futures import Future
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from flowtrust import Evidence, Example, FlowtrustError, Verdict

if TYPE_CHECKING:
    from flowtrust import Assessor

# Small, because visitors wait for one another. The library's far higher limits also apply.
MAX_CHARACTERS = {"question": 500, "context": 8_000, "answer": 1_000}
DEFAULT_RISK = 0.3


class Service:
    """Holds nothing about any visitor. A call made while the models load waits for them."""

    def __init__(self) -> None:
        self._assessor: Future[Assessor] = Future()

    @property
    def loaded(self) -> bool:
        return self._assessor.done()

    def load(
        self, model: str | None, reranker: str | None, calibrator: Path | None, device: str
    ) -> None:
        """As for the `flowtrust` command, a setting that is left out comes from the calibrator."""
        try:
            from flowtrust import Assessor

            options: dict[str, Any] = {"reranker": reranker, "calibrator": calibrator}
            self._assessor.set_result(
                Assessor.from_pretrained(model, device=device, dtype=None, **options)
            )
        finally:
            if not self.loaded:
                failure = FlowtrustError("The models did not load; the demo's terminal says why.")
                self._assessor.set_exception(failure)

    def wait(self) -> "Assessor":
        return self._assessor.result()

    def assess(self, example: Example, max_risk: float | None) -> Verdict:
        if max_risk is not None and not (isinstance(max_risk, int | float) and 0 < max_risk < 1):
            raise FlowtrustError(f"The risk must be a share between 0 and 1; got {max_risk!r}.")
        [verdict] = self.wait().assess_many([example], max_risk=max_risk)
        return verdict


def explain(error: Exception) -> str:
    """The message to show a visitor. Details of a fault that they can't fix go to the log."""
    if isinstance(error, FlowtrustError) and error.kind != "model":
        return str(error)
    logging.getLogger(__name__).error("A request failed.", exc_info=error)
    return "The models failed on this input; the demo's terminal has the details."


def checked(question: str, context: str | list[str], answer: str | None) -> Example:
    """An example within the demo's limits. A blank answer means that the model gives its own."""
    example = Example.from_row({"question": question, "context": context, "answer": answer})
    texts = example.question, "".join(example.passages), example.answer or ""
    for (field, limit), text in zip(MAX_CHARACTERS.items(), texts, strict=True):
        if len(text) > limit:
            raise FlowtrustError(
                f"The {field} has {len(text):,} characters, but the demo takes at most {limit:,}."
            )
    return replace(example, answer=(example.answer or "").strip() or None)


def from_form(question: str, passages: str, answer: str) -> Example:
    """An example from the page's form, where blank lines separate the passages."""
    if not question.strip():
        raise FlowtrustError("Type a question first, or choose an example.")
    if not passages.strip():
        raise FlowtrustError("Paste or upload at least one passage to answer from.")
    return checked(question.strip(), re.split(r"\r?\n\s*\n", passages.strip()), answer)


def without(example: Example, span: Evidence) -> Example:
    passages = list(example.passages)
    text = passages[span.passage]
    passages[span.passage] = text[: span.start] + text[span.end :]
    if not "".join(passages).strip():
        raise FlowtrustError("Nothing would be left of the passages without that evidence.")
    return replace(example, passages=tuple(passages))
