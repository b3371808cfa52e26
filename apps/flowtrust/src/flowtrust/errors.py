"""What goes wrong, in words fit for a user."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any, Literal, Self, TypeAlias

Kind: TypeAlias = Literal["bad_input", "too_large", "model", "calibrator"]
MEMORY_ADVICE = "use fewer or shorter passages, or free some memory"


class FlowtrustError(ValueError):
    """A fault, with one sentence that names its cause. It never mentions a command-line flag.

    A fault that began as another exception is an instance of that exception's class too.

    Attributes:
        kind: What is at fault: the input, its size, a model, or the calibrator.
        setting: The setting that can put it right, if one can. A command adds its flag for that.
        id: The id of the row that failed, where the error stands in for one row's result.
    """

    def __init__(self, *args: object, kind: Kind = "bad_input", setting: str | None = None) -> None:
        Exception.__init__(self, *args)  # not the other class's, which may need other arguments
        self.kind, self.setting = kind, setting
        self.id: str | int | None = None

    def __str__(self) -> str:
        return Exception.__str__(self)

    def __reduce__(self) -> tuple[Any, ...]:
        # A class made by `_also` has no name to be found by.
        original = vars(type(self)).get("_original", type(self))
        return _rebuilt, (original, self.args), vars(self)

    def about(self, row: str | int | None, message: str | None = None) -> Self:
        """A copy for the row with this id. It has no traceback, which would hold memory."""
        copy = type(self)(message or str(self), kind=self.kind, setting=self.setting)
        copy.id = row
        return copy


class CalibrationWarning(UserWarning):
    """The calibrator in use was fitted for another model, template or reranker."""


def as_flowtrust_error(error: Exception, kind: Kind, message: str | None = None) -> FlowtrustError:
    """The same fault as a FlowtrustError that is still an instance of its own class."""
    if isinstance(error, FlowtrustError):
        return error
    if is_out_of_memory(error):
        kind = "too_large"
        message = message or "There is not enough memory; free some, or use a smaller model."
    # The libraries report what a user can fix as a ValueError with a sentence.
    said = str(error) if isinstance(error, ValueError) else f"{type(error).__name__}: {error}"
    original: type = type(error)
    return _also(original)(message or said, kind=kind)


def failure_of(row: str | int | None, error: Exception) -> FlowtrustError:
    """What stands in for the result of a row that a model failed on."""
    logging.getLogger(__name__).debug("A row failed.", exc_info=error)
    too_large = f"There is not enough memory for this row; {MEMORY_ADVICE}."
    message = too_large if is_out_of_memory(error) else None
    return as_flowtrust_error(error, "model", message).about(row)


@contextmanager
def blaming(kind: Kind) -> Iterator[None]:
    """Raise whatever goes wrong inside as a FlowtrustError, of this kind unless it has one."""
    try:
        yield
    except FlowtrustError:
        raise
    except Exception as error:
        raise as_flowtrust_error(error, kind) from error


def is_out_of_memory(error: Exception) -> bool:
    # torch's class is known by name, so that torch need not be imported. On a CPU it has none.
    named = isinstance(error, MemoryError) or type(error).__name__ == "OutOfMemoryError"
    return named or (isinstance(error, RuntimeError) and "can't allocate memory" in str(error))


def causes(error: BaseException) -> list[BaseException]:
    """The error, the one that it was raised from, and so on."""
    return [error, *(causes(error.__cause__) if error.__cause__ else ())]


@cache
def _also(original: type) -> type[FlowtrustError]:
    if issubclass(original, FlowtrustError):
        return original
    if issubclass(FlowtrustError, original):
        return FlowtrustError
    return type("FlowtrustError", (FlowtrustError, original), {"_original": original})


def _rebuilt(original: type, args: tuple[object, ...]) -> FlowtrustError:
    return _also(original)(*args)
