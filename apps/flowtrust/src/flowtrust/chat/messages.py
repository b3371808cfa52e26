"""Chat messages as plain turns, with each tool's result beside the call that it answers."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from flowtrust.errors import FlowtrustError
from flowtrust.limits import MAX_CHARACTERS, MAX_PASSAGES
from flowtrust.text.shapes import listed, wrong_type

_ROLES = {"human": "user", "ai": "assistant", "developer": "system", "function": "tool"}


@dataclass(frozen=True)
class Turn:
    """`call` is a tool's name and its arguments as JSON. `has_media`: a part is not text."""

    id: str
    role: str
    text: str
    has_media: bool = False
    call: tuple[str, str] | None = None


def turns_of(messages: Any) -> list[Turn]:
    """From OpenAI's messages, as mappings or objects, or from LangChain's."""
    if len(listed("messages", messages)) > MAX_PASSAGES:
        raise FlowtrustError(f"There are over {MAX_PASSAGES:,} messages.", kind="too_large")
    turns, calls, size = [], dict[str, tuple[str, str]](), 0
    for at, message in enumerate(messages):
        role = _field(message, "role") or _field(message, "type")
        if not isinstance(role, str):
            raise wrong_type("messages", "a list of turns with 'role' and 'content'", message)
        asked = [*listed("tool_calls", _field(message, "tool_calls") or ())]
        for call in filter(None, [*asked, _field(message, "function_call")]):
            named = _field(call, "function") or call
            name, arguments = str(_field(named, "name")), _field(named, "arguments")
            arguments = _canonical(arguments or _field(named, "args") or {})
            calls[str(_field(call, "id") or name)] = name, arguments
        call = calls.get(str(_field(message, "tool_call_id") or _field(message, "name")))
        texts, role = _texts(message), _ROLES.get(role, role)
        text = "\n".join(filter(None, texts))
        if (size := size + len(text) + len(call[1] if call else "")) > MAX_CHARACTERS:
            raise FlowtrustError(
                f"The messages are over the limit of {MAX_CHARACTERS:,} characters.",
                kind="too_large",
            )
        turns.append(Turn(f"messages[{at}]", role, text, None in texts, call))
    return turns


def text_of(message: Any) -> str:
    """A text itself, or the text of a message."""
    if not isinstance(message, str | Mapping) and not hasattr(message, "content"):
        raise wrong_type("reply", "text or a message", message)
    return message if isinstance(message, str) else "\n".join(filter(None, _texts(message)))


def result_of(turn: Turn) -> str:
    """A tool's result as a passage. `{"ok": true}` means nothing without its call."""
    if turn.call is None:
        return turn.text
    name, arguments = turn.call
    if turn.text.lstrip().startswith(("{", "[")) and (result := _written(turn.text)):
        return f'{{"tool": {json.dumps(name)}, "arguments": {arguments}, "result": {result}}}'
    return f"The tool {name}, called with {arguments}, returned:\n{turn.text}"


def _canonical(arguments: Any) -> str:
    text = arguments if isinstance(arguments, str) else json.dumps(arguments, default=str)
    return _written(text, sort_keys=True) or json.dumps(text, ensure_ascii=False)


def _written(text: str, sort_keys: bool = False) -> str | None:
    """JSON without escapes for letters; None if it is no JSON."""
    try:
        return json.dumps(json.loads(text), ensure_ascii=False, sort_keys=sort_keys)
    except (ValueError, RecursionError):
        return None


def _texts(message: Any) -> list[str | None]:
    """None stands for a part that is not text."""
    content = _field(message, "content") or ""
    parts = [content] if isinstance(content, str) else listed("content", content)
    texts = (part if isinstance(part, str) else _field(part, "text") for part in parts)
    return [text if isinstance(text, str) else None for text in texts]


def _field(holder: Any, name: str) -> Any:
    return holder.get(name) if isinstance(holder, Mapping) else getattr(holder, name, None)
