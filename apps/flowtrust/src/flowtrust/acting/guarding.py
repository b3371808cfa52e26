"""Has an answer written again until it passes."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from flowtrust.acting.feedback import feedback
from flowtrust.errors import FlowtrustError
from flowtrust.text.shapes import show

if TYPE_CHECKING:
    from flowtrust.verdict import Verdict


def guarded(
    write: Callable[[str], str], check: Callable[[str], "Verdict"], tries: int
) -> "Verdict":
    if type(tries) is not int or tries < 1:
        raise FlowtrustError(f"The tries must be a whole number from 1 up, not {show(tries)}.")
    advice = ""
    for _ in range(tries):
        # None would otherwise mean that Flowtrust is to write the answer itself.
        if not isinstance(answer := write(advice), str):
            raise FlowtrustError(f"The writer must return text, not {show(answer)}.")
        verdict = check(answer)
        if not (advice := feedback(verdict)):
            break
    return verdict
