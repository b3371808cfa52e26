"""Why a request is not served: a kind for programs, and a sentence for people."""

import logging
import traceback
from typing import Literal, TypeAlias

from flowtrust import FlowtrustError

Kind: TypeAlias = Literal[
    "bad_input",
    "too_large",
    "model",
    "calibrator",
    "busy",
    "loading",
    "unauthorized",
    "forbidden",
    "not_found",
    "method",
    "slow",
    "upstream",
    "timeout",
    "skipped",
    "internal",
]


class FaultError(Exception):
    """`retry_after` is in seconds, where trying again can help."""

    def __init__(self, kind: Kind, sentence: str, retry_after: int | None = None) -> None:
        super().__init__(sentence)
        self.kind, self.retry_after = kind, retry_after

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        return FaultError, (self.kind, str(self), self.retry_after)

    @classmethod
    def of(cls, error: Exception) -> "FaultError":
        """A fault that no caller can put right is logged, but never its message.

        A message may quote the caller's text.
        """
        if isinstance(error, FaultError):
            return error
        if isinstance(error, FlowtrustError):
            if error.kind in ("model", "calibrator"):
                logging.getLogger(__package__).error("A row failed in the %s.", error.kind)
            return cls(error.kind, str(error))
        if isinstance(error, ExceptionGroup):
            return cls.of(error.exceptions[0])
        places = "".join(traceback.format_tb(error.__traceback__))
        logging.getLogger(__package__).error("%s at:\n%s", type(error).__name__, places)
        return cls("internal", "The service failed on this request; its log says where.")

    def to_dict(self) -> dict[str, str]:
        return {"kind": self.kind, "error": str(self)}

    def for_openai(self) -> dict[str, object]:
        return {"kind": self.kind, "error": {"type": self.kind, "message": str(self)}}
