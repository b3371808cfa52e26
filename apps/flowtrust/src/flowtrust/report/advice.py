"""The one thing that a reader is told to do about a verdict, and why."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Advice:
    """`by_threshold` says whether the confidence and its threshold alone decided it."""

    use: bool
    reason: str
    by_threshold: bool = False


def advice_of(verdict: Any, by_risk: Mapping[int, Any]) -> Advice | None:
    """None without a decision. `by_risk` holds the same verdict at other risks, in percent.

    It is stricter than the decision, which doesn't heed a `support` of `none`.
    """
    if verdict.decision is None:
        return None
    if objection := _objection(verdict):
        return Advice(False, objection)
    if (grounds := verdict.grounds) is None:
        return Advice(verdict.decision == "accept", verdict.guarantee or "")
    risk = f"{100 * grounds.max_risk:g}%"
    if verdict.decision == "accept":
        promise = f"at most {risk} of those that pass the mark are wrong."
        return Advice(True, f"Among answers like the ones it was tested on, {promise}", True)
    accepted = [at for at, one in by_risk.items() if one.decision == "accept"]
    later = f" This answer is accepted from a risk of {min(accepted)}%." if accepted else ""
    if grounds.threshold is not None:
        if verdict.confidence >= grounds.threshold:
            return Advice(False, "The answer may be incomplete or in doubt." + later)
        return Advice(False, f"It is under the mark for a risk of {risk}.{later}", True)
    reason = f"A risk as low as {risk} can't be promised for any answer of this kind."
    certified = [at for at, one in by_risk.items() if one.grounds.threshold is not None]
    if certified:
        reason += f" The lowest that can is {min(certified)}%."
    return Advice(False, reason + later, True)


def _objection(verdict: Any) -> str | None:
    states = [sentence.state for sentence in verdict.sentences]
    for state, fault in ("contradicted", "contradict"), ("unsupported", "don't support"):
        if count := states.count(state):
            return f"The passages {fault} {count} sentence{'s' * (count > 1)} of it."
    if verdict.support == "several" or any(one.disputed_by for one in verdict.sentences):
        rivals = " and ".join(f"“{one.text}”" for one in verdict.rivals if one.supported)
        return "The passages seem to disagree" + (f": they also say {rivals}." if rivals else ".")
    if verdict.support == "none" and "no_claim" not in states:
        return "The passages seem to hold no answer to this question."
    if not verdict.calibrated:
        return "Nothing like this was measured, so the number is only a rough score."
    return None
