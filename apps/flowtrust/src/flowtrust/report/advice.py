"""A verdict's decision as advice to a reader, with the reason in terms of this answer."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from flowtrust.report.marking import look, place
from flowtrust.text.refusals import is_refusal


@dataclass(frozen=True)
class Advice:
    """`use` is always the verdict's own decision.

    Attributes:
        mark: The threshold, if the confidence was held against it and nothing else decided.
        terms: What an accepted answer's reader is promised, or that there is no promise.
    """

    use: bool
    reason: str
    mark: float | None = None
    terms: str = ""


def advice_of(verdict: Any, by_risk: Mapping[int, Any]) -> Advice | None:
    """None without a decision. `by_risk` holds the same verdict at other risks, in percent."""
    if verdict.decision is None:
        return None
    grounds = verdict.grounds
    risk = grounds and f"{100 * grounds.max_risk:g}%"
    if verdict.decision == "accept":
        if grounds is None:
            return Advice(True, _backing(verdict))
        terms = (
            f"Certified on your own rows: at most {risk} of accepted answers like them are wrong."
            if verdict.certified
            else "The mark was measured on other answers, and is no promise about yours."
        )
        return Advice(True, _backing(verdict), grounds.threshold, terms)
    accepted = [at for at, one in by_risk.items() if one.decision == "accept"]
    later = f" It is accepted from a risk of {min(accepted)}%." if accepted else ""
    if objection := _objection(verdict):
        return Advice(False, objection + later)
    if grounds is None:
        return Advice(False, verdict.guarantee or "")
    if grounds.threshold is None:
        return Advice(
            False, f"No answer of this kind is accepted at a risk as low as {risk}.{later}"
        )
    if verdict.confidence < grounds.threshold:
        reason = f"It is not sure enough for a risk of {risk}.{_doubt(verdict)}{later}"
        return Advice(False, reason, grounds.threshold)
    if verdict.caveats:
        return Advice(False, "Whatever its score, the warning below holds it back.")
    return Advice(False, "Each sentence may hold, but it is unlikely that all of them do.")


def _backing(verdict: Any) -> str:
    claims = [one for one in verdict.sentences if one.state == "supported" and one.evidence]
    if claims:
        *others, last = sorted({place(one.evidence[0]) for one in claims})
        where = f"{len(others) + 1} passages" if len(others) > 1 else " and ".join([*others, last])
        each = {1: "Its one claim is", 2: "Both of its claims are"}
        count = each.get(len(claims), f"All {len(claims)} of its claims are")
        return f"{count} supported, by {where}.{_doubt(verdict)}"
    if not verdict.evidence or is_refusal(verdict.answer):
        return "It says that the passages have no answer, and that seems right."
    source = verdict.evidence[0]
    reason = f"The model read it from “{source.text}” in {place(source)}."
    if verdict.support == "none":
        reason += " Look at those words, as one signal says that the passages hold no answer."
    return reason


def _doubt(verdict: Any) -> str:
    count = [*map(look, verdict.sentences)].count("weak")
    subject = f"{count} sentences have" if count > 1 else "One sentence has"
    return f" {subject} only weak support." if count else ""


def _objection(verdict: Any) -> str | None:
    """What a reader would hold against an answer that was not accepted."""
    states = [sentence.state for sentence in verdict.sentences]
    faults = [
        f"{fault} {count} sentence{'s' * (count > 1)}"
        for state, fault in (("contradicted", "contradict"), ("unsupported", "don't support"))
        if (count := states.count(state))
    ]
    if faults:
        return f"The passages {' and '.join(faults)} of it."
    if verdict.support == "several" or any(one.disputed_by for one in verdict.sentences):
        rivals = " and ".join(f"“{one.text}”" for one in verdict.rivals if one.supported)
        return "The passages seem to disagree" + (f": they also say {rivals}." if rivals else ".")
    if verdict.support == "none" and not any(states) and not is_refusal(verdict.answer):
        return "The passages seem to hold no answer to this question."
    if not verdict.calibrated:
        return "Nothing like this was measured, so it can't be accepted, whatever its score."
    return None
