"""One sentence of a supplied answer, as a row that is quick to trace."""

from collections.abc import Sequence
from dataclasses import replace

from flowtrust.example import Example

_ROOM = 5000  # characters of passages: about as many as a graph is drawn for
_NO_QUESTION = "What does the text say?"


def focused(example: Example, sentence: str, sources: Sequence[int]) -> Example:
    """The sentence as the whole answer, with the passages of its `sources`, and others that fit.

    A passage that is left out becomes blank, so that the others keep their numbers.
    """
    kept, room = dict[int, str](), _ROOM
    for at in dict.fromkeys([*sources, *range(len(example.passages))]):
        if len(text := example.passages[at]) <= room or not kept:
            kept[at], room = text, room - len(text)
    return replace(
        example,
        question=example.question if example.question.strip() else _NO_QUESTION,
        passages=tuple(kept.get(at, "") for at in range(len(example.passages))),
        answer=sentence,
        unsupported=None,
    )
