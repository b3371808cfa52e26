"""Text that a model copied from its prompt's template, and not from the passages."""

from collections.abc import Iterable

from flowtrust.text.terms import share, stems


def is_echo(text: str, template: str, passages: Iterable[str]) -> bool:
    """Whether half of the text's words are in the template, and in no passage."""
    words = stems(text)
    echoed = (words & stems(template)) - {"yes", "no"}
    # Most texts stop at the first test, which spares reading the passages.
    return (
        share(words, echoed) >= 0.5
        and share(words, echoed.difference(*map(stems, passages))) >= 0.5
    )
