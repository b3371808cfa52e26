"""The shapes in which other libraries hand over passages, turns, spans and numbers."""

import math
import reprlib
from collections.abc import Mapping, Sequence
from typing import Any

from flowtrust.errors import FlowtrustError
from flowtrust.text.claims import says_there_is_none

TEXT_NAMES = ("text", "page_content", "content")
_ROLES = {"human": "user", "ai": "assistant"}  # as LangChain and RAGAS name them


def is_conversation(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and all(_first(x, "role", "type") for x in value)


def from_conversation(turns: Sequence[Any]) -> dict[str, Any]:
    """The user's last turn is the question, and the assistant's last after it is the answer."""
    said = [*map(turn_of, turns)]
    last = max((at for at, (role, _) in enumerate(said) if role == "user"), default=None)
    if last is None:
        raise FlowtrustError("The field 'question' is a conversation with no turn by the user.")
    replies = [content for role, content in said[last:] if role == "assistant" and content]
    answer = {"answer": replies[-1]} if replies else {}
    return {"question": said[last][1], "history": turns[:last], **answer}


def document(passage: Any) -> tuple[Any, str | None, str | None]:
    """A passage's text, id and title. What is no passage is left for validation."""
    if isinstance(passage, str):
        return passage, None, None
    text = _first(passage, *TEXT_NAMES)
    holders = passage, _first(passage, "metadata")
    own, title = (
        next((str(one) for holder in holders if (one := _first(holder, *names)) is not None), None)
        for names in (("id", "id_"), ("title",))
    )
    return passage if text is None else text, own, title


def turn_of(turn: Any) -> tuple[str, str]:
    role, content = _first(turn, "role", "type"), _first(turn, "content")
    if isinstance(content, list):  # parts, of which only the text can be read
        content = " ".join(
            one if isinstance(one, str) else _first(one, "text") or "" for one in content
        )
    if role is None:
        raise wrong_type("history", "a list of turns with 'role' and 'content'", turn)
    return _ROLES.get(role, role) if isinstance(role, str) else role, content or ""


def span_of(span: Any) -> tuple[int, int]:
    if isinstance(span, list | tuple) and len(span) == 2:
        return whole(span[0]), whole(span[1])
    return whole(_first(span, "start")), whole(_first(span, "end"))


def listed(field: str, value: Any) -> Sequence[Any]:
    if not isinstance(value, list | tuple):
        raise wrong_type(field, "a list", value)
    return value


def _first(holder: Any, *names: str) -> Any:
    """The first of these keys or attributes that has a value."""
    found = (
        holder.get(n) if isinstance(holder, Mapping) else getattr(holder, n, None) for n in names
    )
    values = map(whole, found)
    return next((one for one in values if not is_missing(one) and not callable(one)), None)


def gold(value: Any) -> tuple[str, ...] | None:
    """An empty list means unanswerable, as does a sentence that says so.

    Blanks alone mean "not given".
    """
    value = _text_of(value)
    items = value if isinstance(value, list | tuple) else [value]
    texts = (spelt(_text_of(item)) for item in items)
    kept = tuple(text for text in texts if not isinstance(text, str) or text.strip())
    if kept and all(isinstance(text, str) and says_there_is_none(text) for text in kept):
        return ()
    return kept if kept or not items else None


def _text_of(value: Any) -> Any:
    """Unwrap SQuAD's `{"text": ..., "answer_start": ...}`."""
    return value.get("text", value) if isinstance(value, Mapping) else value


def is_missing(value: object) -> bool:
    return value is None or (isinstance(value, float) and math.isnan(value))


def whole(value: Any) -> Any:
    """Undo a data frame's habit of storing 1969 as 1969.0 in a column with gaps."""
    return int(value) if isinstance(value, float) and value.is_integer() else value


def spelt(value: Any) -> Any:
    """Write a number as text, and leave anything else for validation."""
    return str(whole(value)) if type(value) in (int, float) and not is_missing(value) else value


def wrong_type(field: str, expected: str, value: object) -> FlowtrustError:
    return FlowtrustError(f"The field '{field}' must be {expected}, not {show(value)}.")


def show(value: object) -> str:
    return "null" if value is None else f"the {type(value).__name__} {reprlib.repr(value)}"
