"""Which verifier reads an answer. One reads all of it, whatever languages it mixes."""

from collections.abc import Sequence

from verifier import DEFAULT

from flowtrust.example import Example
from flowtrust.text.languages import language_for
from flowtrust.text.sentences import THOUGHTS_END

AUTO, MULTILINGUAL = "auto", "multilingual"


def language_in(example: Example) -> str:
    """A model's thoughts don't count, as they are often in another language than its answer."""
    answer = THOUGHTS_END.split(example.answer or "")[-1]
    return language_for(example.question, example.passages, answer)


def is_foreign(example: Example) -> bool:
    """Whether its question, its answer or its passages are not in English."""
    return language_in(example) != "English"


def verifier_for(name: str, examples: Sequence[Example]) -> str:
    """`name`, unless that leaves the choice to the language of a tenth or more of the examples."""
    if name != AUTO:
        return name
    return MULTILINGUAL if sum(map(is_foreign, examples)) > len(examples) / 10 else DEFAULT


def verifiers_under(name: str) -> tuple[str, ...]:
    """Each that `verifier_for` may choose."""
    return (DEFAULT, MULTILINGUAL) if name == AUTO else (name,)
