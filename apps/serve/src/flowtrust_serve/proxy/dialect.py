"""What the proxy must know of an API's format. `completions.py` and `responses.py` supply it."""

from typing import Any, Protocol

from flowtrust_serve.checking import Check
from flowtrust_serve.proxy.events import Event, Json


class Dialect(Protocol):
    """One for each exchange, made from the request's fields.

    Attributes:
        retrieves: Whether the upstream has sources that the request does not show.
    """

    retrieves: bool
    is_json: bool

    def messages(self) -> Any:
        """The request as chat messages."""

    def asking_again(self, answer: str, feedback: str) -> Json:
        """The request for a second try."""

    def read(self, reply: Json, check: Check) -> None:
        """Tell the check about a whole reply."""

    def rewritten(self, reply: Json, text: str) -> Json:
        """With this text, and none of the writer's words but its calls. For JSON, as a refusal."""

    def marked(self, reply: Json, field: Json) -> Json:
        """With the field `flowtrust`."""

    def read_event(self, event: Event, check: Check) -> bool:
        """Tell the check about an event. Returns whether it must wait for the verdict."""

    def noted(self, field: Json) -> bytes:
        """A sentence's verdict as an event, where the format has room for one."""

    def ending(self, waiting: list[Event], field: Json) -> bytes:
        """The verdict, with the events that waited for it."""

    def hold(self, event: Event) -> bytes:
        """Keep an event of a guarded stream. Returns what of it may go at once."""

    def say(self, text: str) -> bytes:
        """A piece of a guarded stream's text."""

    def forget(self) -> None:
        """Drop what was held of a first try."""

    def close(self, text: str, withholds: bool, field: Json) -> bytes:
        """The end of a guarded stream, with its last text."""
