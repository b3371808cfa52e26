"""Server-sent events, read in time that is linear in their size."""

import json
import re
from collections.abc import AsyncIterator
from typing import Any, NamedTuple, TypeAlias

Json: TypeAlias = dict[str, Any]

DONE = b"data: [DONE]\n\n"
_END = re.compile(rb"\r?\n\r?\n")
_BEGINS = re.compile(rb"(?:\xef\xbb\xbf)?\s*(?:data|event|id|retry)?:")


class Event(NamedTuple):
    """`data` is empty unless the event holds a JSON object."""

    raw: bytes
    data: Json
    is_done: bool


def is_stream(beginning: bytes) -> bool:
    return _BEGINS.match(beginning) is not None


async def events_in(pieces: AsyncIterator[bytes]) -> AsyncIterator[Event]:
    """Up to [DONE]."""
    waiting = bytearray()
    async for piece in pieces:
        searched, start = max(0, len(waiting) - 3), 0
        waiting += piece
        for end in [match.end() for match in _END.finditer(waiting, searched)]:
            event, start = _event(bytes(waiting[start:end])), end
            yield event
            if event.is_done:
                return
        del waiting[:start]
    # A last event may lack its blank line. One that is cut short is no event.
    if (event := _event(bytes(waiting) + b"\n\n")).is_done or event.data:
        yield event


def object_in(content: bytes) -> Json | None:
    try:
        value = json.loads(content)
    except (ValueError, RecursionError):
        return None
    return value if isinstance(value, dict) else None


def objects(value: Any) -> list[Json]:
    """The objects in what should be a list of them. Neither side's JSON can be trusted to be."""
    return [one for one in value if isinstance(one, dict)] if isinstance(value, list) else []


def member(holder: Json, name: str) -> Json:
    return value if isinstance(value := holder.get(name), dict) else {}


def written(data: Json, name: str | None = None) -> bytes:
    return (f"event: {name}\n" * bool(name) + f"data: {json.dumps(data)}\n\n").encode()


def _event(raw: bytes) -> Event:
    lines = raw.removeprefix(b"\xef\xbb\xbf").splitlines()
    data = b"\n".join(line[5:].strip() for line in lines if line.startswith(b"data:"))
    return Event(raw, object_in(data) or {}, data == b"[DONE]")
