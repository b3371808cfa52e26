"""Which sentences and answers may reach a reader."""

import re
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from flowtrust.verdict import Sentence, Verdict

CUT_OFF = "The answer seems to be cut off."  # the caveat
_STOPPED = re.compile(r"[.!?。！？؟][\"'”’)*_]* ?(?:\[[^\[\]]*\])*$")


def is_sound(sentence: "Sentence") -> bool:
    """It is supported or claims nothing, no passage disputes it, and it cites no invented one."""
    return (
        sentence.state in ("supported", "no_claim")
        and sentence.disputed_by is None
        and all(citation.passage is not None for citation in sentence.citations)
    )


def is_by_sentence(verdict: "Verdict") -> bool:
    return any(sentence.state for sentence in verdict.sentences)


def soundness(verdict: "Verdict") -> list[bool]:
    """For each sentence. Half a sentence may lack its condition, so it is not sound."""
    if not is_by_sentence(verdict):
        return [passes(verdict)] * len(verdict.sentences)
    sound = [*map(is_sound, verdict.sentences)]
    if CUT_OFF in verdict.caveats and not _STOPPED.search(verdict.sentences[-1].text):
        sound[-1] = False
    return sound


def passes(verdict: "Verdict") -> bool:
    """Every sentence is sound, and the decision is not to abstain.

    A greeting or a refusal can't be accepted as an answer, but it misleads nobody, so it passes.
    """
    if not is_by_sentence(verdict):
        return verdict.decision == "accept" if verdict.decision else verdict.confidence >= 0.5
    claims = any(sentence.state != "no_claim" for sentence in verdict.sentences)
    return all(soundness(verdict)) and not (claims and verdict.decision == "abstain")
