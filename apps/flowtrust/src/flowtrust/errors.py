"""What goes wrong, in words fit for a user."""

from dataclasses import dataclass


class FlowtrustError(ValueError):
    """A fault that the user can fix. Its message is one sentence that names the cause."""


class CalibrationWarning(UserWarning):
    """The calibrator in use was fitted for another model, template or reranker."""


@dataclass(frozen=True)
class BadRow:
    """A row that can't be used, and why. It takes the place of its result, and the others go on."""

    id: str | int | None
    error: str
