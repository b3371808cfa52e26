"""The question and the passages in a chat request."""

import re
from dataclasses import dataclass
from typing import Any

from flowtrust import Example

from flowtrust_serve.faults import FaultError

_LONGEST_QUESTION = 400  # characters
_LABEL = re.compile(r"(?:^|[\s*])(?:question|query|q)\**:\**[ \t]*", re.IGNORECASE)
_BREAK = re.compile(r"(?<=[.!?؟])\s+|(?<=[。！？])|\n")
_ASKING = ("?", "？", "؟")


@dataclass(frozen=True)
class Prompt:
    """`numbered` says whether a mark such as [2] names one of the example's passages."""

    example: Example
    numbered: bool


def prompt_of(request: dict[str, Any], documents: Any) -> Prompt:
    """The passages are the documents, or else the tool messages, or else the rest of the prompt.

    A message's passage has the id "messages[N]", and keeps that message's offsets. What the
    assistant said earlier is history, and never a passage.
    """
    messages = request.get("messages")
    if not isinstance(messages, list) or not all(isinstance(one, dict) for one in messages):
        raise FaultError("bad_input", "The field 'messages' must be a list of objects.")
    said = [(one.get("role"), _text_of(one.get("content"))) for one in messages]
    tools, rest, turns = [], [], []
    alone = not documents and not any(t.strip() for r, t in said if r not in ("user", "assistant"))
    for at, (role, text) in enumerate(said):
        passage = {"id": f"messages[{at}]", "text": text}
        if role in ("tool", "function"):
            tools.append(passage)
        elif role == "assistant":
            turns.append({"role": role, "content": text})
        elif role == "user":
            start, end = _question_in(text, alone)
            turns.append({"role": role, "content": text[start:end].strip()})
            # Or "Does it cost 41 euros?" would support "It costs 41 euros."
            rest.append(passage | {"text": text[:start] + " " * (end - start) + text[end:]})
        else:
            rest.append(passage)
    last = max((at for at, turn in enumerate(turns) if turn["role"] == "user"), default=None)
    row = {
        "question": "" if last is None else turns[last]["content"],
        "context": documents or tools or [one for one in rest if one["text"].strip()],
        "history": [turn for turn in turns[: last or 0] if turn["content"]],
        "answer": "",
    }
    return Prompt(Example.from_row(row), bool(documents))


def _text_of(content: Any) -> str:
    """A message's text parts, joined by line breaks."""
    parts = content if isinstance(content, list) else [{"text": content or ""}]
    texts = [part.get("text") if isinstance(part, dict) else part for part in parts]
    if not all(isinstance(text, str) for text in texts):
        raise FaultError("skipped", "The prompt has a part that is not text, such as an image.")
    return "\n".join(map(str, texts))


def _question_in(text: str, alone: bool) -> tuple[int, int]:
    """Where a user's message asks; the rest of it is a passage. `alone`: no message offers more.

    It is what follows a label such as "Question:"; or else the last or the first sentence, if that
    asks; or else the whole message, if that is one short line and the passages are elsewhere.
    """
    start, end = len(text) - len(text.lstrip()), len(text.rstrip())
    for label in [*_LABEL.finditer(text)][-1:]:
        stop = (text + "\n").find("\n", label.end() + 1)
        # Near the end, or it may be one of a passage's own questions.
        if stop > label.end() and end - label.end() <= _LONGEST_QUESTION:
            return label.end(), min(stop, len(text))
    breaks = [*_BREAK.finditer(text, start, end - 1)]
    last, first = (breaks[-1].end(), breaks[0].start()) if breaks else (start, end)
    for low, high in ((last, end), (start, first)):
        if text[low:high].rstrip().endswith(_ASKING) and high - low <= _LONGEST_QUESTION:
            return low, high
    is_line = end - start <= _LONGEST_QUESTION and "\n" not in text[start:end]
    return (start, end) if start < end and is_line and not (alone and breaks) else (0, 0)
