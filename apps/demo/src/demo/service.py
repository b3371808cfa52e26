"""The models that all visitors share, and what they may ask of them."""

import logging
import re
from collections.abc import Sequence
from concurrent.futures import Future
from typing import TYPE_CHECKING, Any

from flowtrust import Example, FlowtrustError, Verdict

if TYPE_CHECKING:
    from flowtrust import Assessor

# Room for twenty passages, and no more, because visitors wait for one another.
MAX_CHARACTERS = {"question": 1_000, "context": 40_000, "answer": 8_000}
OWN_ANSWER_CONTEXT = 9_000  # the default model's own answers were measured on no more
RISKS, DEFAULT_RISK = range(5, 61, 5), 20  # in percent
_TOO_LONG = (
    "These passages are more than the model can answer from at once. Shorten them, or paste an "
    "answer to check, which works with all of them."
)


class Service:
    """Holds nothing about any visitor. A call made while the models load waits for them."""

    def __init__(self) -> None:
        self._checks: Future[Assessor] = Future()
        self._answers: Future[Assessor] = Future()

    def load(self, model: str | None, device: str = "auto", **options: Any) -> None:
        """The verifier comes first, and checks go on even if the other models then fail to load.

        As for the `flowtrust` command, a setting that is left out comes from the calibrator.
        """
        try:
            from flowtrust import Assessor

            assessor = Assessor.from_pretrained(model, device=device, dtype=None, **options)
            self._checks.set_result(assessor.load(generator=False))
            try:
                self._answers.set_result(assessor.load())
            except FlowtrustError as error:
                logging.getLogger(__name__).warning("%s Pasted answers are still checked.", error)
        finally:
            for future in self._checks, self._answers:
                if not future.done():
                    failure = "The models did not load; the demo's terminal says why."
                    future.set_exception(FlowtrustError(failure))

    def assessor(self, generator: bool) -> "Future[Assessor]":
        """The one assessor, once its verifier is loaded, and the `generator` too if asked for."""
        return self._answers if generator else self._checks

    def assess(self, example: Example, max_risk: float | None) -> Verdict:
        if max_risk is not None and not (isinstance(max_risk, int | float) and 0 < max_risk < 1):
            raise FlowtrustError(f"The risk must be a share between 0 and 1; got {max_risk!r}.")
        assessor = self.assessor(example.answer is None).result()
        [verdict] = assessor.assess_many([example], max_risk=max_risk)
        return verdict

    def assess_at(self, example: Example, risks: Sequence[int]) -> dict[int, Verdict]:
        """The verdict at each risk, in percent."""
        assessor = self.assessor(example.answer is None).result()
        try:
            verdicts = assessor.assess_at(example, [risk / 100 for risk in risks])
        except FlowtrustError as error:
            if error.kind == "too_large" and example.answer is None:
                raise FlowtrustError(_TOO_LONG) from error
            raise
        return dict(zip(risks, verdicts, strict=True))


def explain(error: Exception) -> str:
    """The message to show a visitor. Details of a fault that they can't fix go to the log."""
    if isinstance(error, FlowtrustError) and error.kind != "model":
        return str(error)
    logging.getLogger(__name__).error("A request failed.", exc_info=error)
    return "The models failed on this input; the demo's terminal has the details."


def checked(question: str, context: str | list[str], answer: str | None) -> Example:
    """An example within the demo's limits. A blank answer means that the model gives its own."""
    answer = answer.strip() or None if isinstance(answer, str) else answer
    example = Example.from_row({"question": question, "context": context, "answer": answer})
    texts = example.question, "".join(example.passages), example.answer or ""
    names = "question has", "passages have", "answer has"
    for name, limit, text in zip(names, MAX_CHARACTERS.values(), texts, strict=True):
        if len(text) > limit:
            raise FlowtrustError(
                f"The {name} {len(text):,} characters, but the demo takes at most {limit:,}."
            )
    return example


def from_form(question: str, passages: str, answer: str) -> Example:
    """An example from the page's form, where blank lines separate the passages."""
    if not passages.strip():
        raise FlowtrustError("Paste or upload at least one passage, or choose an example.")
    if not question.strip() and not answer.strip():
        raise FlowtrustError("Paste an answer to check, or type a question for the model.")
    question, passages, answer = (re.sub("\r\n?", "\n", t) for t in (question, passages, answer))
    return checked(question.strip(), re.split(r"\n\s*\n", passages.strip()), answer)
