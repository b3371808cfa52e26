"""Own answers that are never accepted: empty, cut-off or disputed ones, and echoes."""

from dataclasses import replace

from flowtrust.confidence.risk import decided
from flowtrust.confidence.scorer import DISPUTED, SEEMS_CUT_OFF
from flowtrust.example import Example
from flowtrust.recipe import Recipe
from flowtrust.record import Record
from flowtrust.text.echoes import is_echo
from flowtrust.text.refusals import is_refusal
from flowtrust.text.templates import TEMPLATES
from flowtrust.verdict import Verdict


def reached_limit(record: Record, recipe: Recipe) -> bool:
    return record.length >= recipe.answer_room


def is_barred(record: Record, recipe: Recipe) -> bool:
    """By the bars that the record alone shows. A threshold is set with these."""
    return record.disputed or reached_limit(record, recipe)


def unless_barred(verdict: Verdict, example: Example, record: Record, recipe: Recipe) -> Verdict:
    """The verdict on the model's own answer, with a caveat for each bar that it meets."""
    cut, limit = reached_limit(record, recipe), f"the limit of {recipe.answer_room} tokens"
    bars = {
        DISPUTED: record.disputed and not record.check,  # a check finds its own disputes
        "The model wrote no answer.": not record.answer.strip(),
        "The answer repeats the prompt's own wording, not the passages.": _is_echo(
            record.answer, example, recipe
        ),
        f"The answer reached {limit}, so it may be cut off.": cut,
    }
    met = [caveat for caveat, holds in bars.items() if holds]
    others = (one for one in verdict.caveats if not (cut and one == SEEMS_CUT_OFF))
    verdict = replace(verdict, caveats=(*others, *met))
    if met and verdict.decision == "accept":
        return decided(verdict, False, f"{met[0]} It can't be accepted.")
    return verdict


def _is_echo(answer: str, example: Example, recipe: Recipe) -> bool:
    """A named template has no answer in it but a refusal, so barring its words adds no risk.

    A user's own may well list the answers to choose from.
    """
    if (named := TEMPLATES.get(recipe.template)) is None or is_refusal(answer):
        return False
    return is_echo(answer, f"{named.before} {named.between} {named.after}", example.passages)
