"""Which part of an answer answers the question."""

from collections.abc import Sequence

from flowtrust.text.refusals import is_refusal
from flowtrust.text.statements import statements
from flowtrust.text.terms import Terms


def declines(question: str, answer: str) -> bool:
    """Whether the first statement refuses, or the one that is most about the question does."""
    said = [one for one in statements(answer) if one.kind != "no_claim"]
    if len(said) < 2:
        return any(one.kind == "refusal" or is_refusal(one.plain) for one in said)
    asked = _stems(question)
    closest = max(said, key=lambda one: len(_stems(one.plain) & asked))
    return "refusal" in (said[0].kind, closest.kind)


def to_the_point(question: str, answer: str, gold: Sequence[str]) -> str:
    """The answer without its thoughts, its refusals, and its claims about something else.

    A claim is about something else if it has words that neither the question nor the gold answers
    have, and another claim has all its words of the question's, and more.
    """
    said = statements(answer)
    claims = [(one.plain, _stems(one.plain)) for one in said if one.kind == "claim"]
    if not claims or (len(said) == 1 and "</think>" not in answer):
        return answer
    asked, truths = _stems(question), _stems(" ".join(gold))
    return ". ".join(
        text
        for text, own in claims
        if own <= asked | truths or not any(own & asked < other & asked for _, other in claims)
    )


def _stems(text: str) -> frozenset[str]:
    return Terms.of(text).content_stems if text.strip() else frozenset()
