"""The shapes in which other libraries hand over passages, turns, spans and numbers."""

import json
import math
import re
import reprlib
from collections.abc import Mapping, Sequence, Sized
from dataclasses import fields, is_dataclass
from typing import Any

from flowtrust.errors import FlowtrustError
from flowtrust.text.claims import says_there_is_none

TEXT_NAMES = ("text", "page_content", "content")
_ROLES = {"human": "user", "ai": "assistant", "function": "tool"}  # in LangChain and RAGAS
_DEEPEVAL = re.compile(r"(?s)\s*deepeval_source=(?P<source>.*?),deepeval_context=(?P<text>.*)")
_NOT_FOR_WRITERS = "excluded_llm_metadata_keys"  # every LlamaIndex node has it
_VECTORS = ("embedding", "embeddings", "sparse_embedding", "vector")
_RETRIEVAL_SCORES = ("score", "relevance_score", "rerank_score", "similarity")


def is_conversation(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and all(_first(x, "role", "type") for x in value)


def from_conversation(turns: Sequence[Any]) -> dict[str, Any]:
    """The user's last turn is the question, and the assistant's last after it is the answer.

    The passages are what tools returned between the two, or else what they returned earlier.
    """
    said = [*map(turn_of, turns)]
    last = max((at for at, (role, _) in enumerate(said) if role == "user"), default=None)
    if last is None:
        raise FlowtrustError("The field 'question' is a conversation with no turn by the user.")
    row = {"question": said[last][1], "history": turns[:last]}
    replies = [at for at in range(last, len(said)) if said[at][0] == "assistant" and said[at][1]]
    if replies:
        row["answer"], said = said[replies[-1]][1], said[: replies[-1]]
    results = [at for at, (role, _) in enumerate(said) if role == "tool"]
    if results := [at for at in results if at > last] or results:
        row["context"] = [said[at][1] for at in results]
    return row


def document(passage: Any) -> tuple[Any, str | None, str | None]:
    """A passage as its writer saw it, its id and its title. What is none is left for validation.

    The text comes first, so that offsets into it hold, and then a line for each other field. A
    mapping with no text is a record, and is read as JSON.
    """
    if isinstance(passage, str):
        marked = _DEEPEVAL.fullmatch(passage)
        return (marked["text"], marked["source"], None) if marked else (passage, None, None)
    passage = _node_in(passage)
    holders = passage, _first(passage, "metadata", "meta")
    own, title = (
        next((str(one) for holder in holders if (one := _first(holder, *names)) is not None), None)
        for names in (("id", "id_"), ("title",))
    )
    text = _first(passage, *TEXT_NAMES)
    if text is None and is_document(passage):
        text = _first(_first(passage, "text_resource"), "text") or ""
    if isinstance(text, str):
        lines = [
            f"{name}: {value if isinstance(value, str) else _json(value)}"
            for name, value in _seen_fields(passage)
            if not (name in TEXT_NAMES and value == text) and not _is_bookkeeping(str(name), value)
        ]
        return "\n\n".join(filter(None, [text, "\n".join(lines)])), own, title
    if isinstance(passage, Mapping):
        record = {name: value for name, value in passage.items() if name not in _VECTORS}
        return _json(record) if record else "", own, title
    return passage, own, title


def is_document(value: Any) -> bool:
    """Whether it is a mapping with a field for its text, or a LlamaIndex node."""
    has_text = isinstance(value, Mapping) and not {*TEXT_NAMES}.isdisjoint(value)
    return has_text or _first(_node_in(value), _NOT_FOR_WRITERS) is not None


def _node_in(passage: Any) -> Any:
    """A LlamaIndex retriever wraps each node with its score."""
    node = _first(passage, "node")
    return passage if _first(node, _NOT_FOR_WRITERS) is None else node


def _seen_fields(passage: Any) -> list[tuple[Any, Any]]:
    """The fields that go into a prompt, by the defaults of the library that made the passage."""
    metadata = _first(passage, "metadata")
    inner = [*metadata.items()] if isinstance(metadata, Mapping) else []
    if (excluded := _first(passage, _NOT_FOR_WRITERS)) is not None:
        excluded = listed(_NOT_FOR_WRITERS, excluded)
        return [(name, value) for name, value in inner if name not in excluded]
    if _first(passage, "page_content") is not None:  # LangChain's prompts hold the text alone
        inner = []
    if is_dataclass(passage):
        passage = {one.name: getattr(passage, one.name) for one in fields(passage)}
    elif isinstance(passage, tuple):
        passage = dict(zip(getattr(passage, "_fields", ()), passage, strict=False))
    own = passage if isinstance(passage, Mapping) else getattr(passage, "__dict__", {})
    return [*own.items(), *inner]


def _is_bookkeeping(name: str, value: Any) -> bool:
    """Whether the field is empty, is read apart, or is the retriever's own."""
    return (
        is_missing(value)
        or (isinstance(value, Sized) and not len(value))
        or name.startswith("_")
        or name in ("id", "id_", "title", "metadata", "meta", *_VECTORS)
        or (name in _RETRIEVAL_SCORES and isinstance(value, float))
        or (name == "type" and str(value).lower() in ("text", "document"))
    )


def _json(value: Any) -> str:
    try:
        return json.dumps(value, ensure_ascii=False, default=str)
    except (TypeError, ValueError, RecursionError) as error:
        raise FlowtrustError(f"A passage can't be written as JSON: {error}.") from None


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
