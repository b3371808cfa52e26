"""An upstream's reply, whole or as events, with the check's outcome added."""

import asyncio
import json
import re
from collections.abc import AsyncIterator, Awaitable, Callable
from typing import Any

from flowtrust_serve.faults import FaultError
from flowtrust_serve.proxy.checking import Check

_EVENT_END = re.compile(rb"\r?\n\r?\n")
_DONE = b"[DONE]"


async def whole(content: bytes, check: Check) -> bytes:
    """The field is spliced in, so that every other byte stays as it was."""
    if (reply := _object_in(content)) is None:
        return content
    if (choice := _choice_of(reply, "message", check)) is None:
        check.give_up(FaultError("upstream", "It is not a chat completion."))
    else:
        check.finish(choice.get("finish_reason"))
    field = f'{"," if reply else ""}"flowtrust":{json.dumps(await check.outcome())}}}'
    return content.rstrip()[:-1] + field.encode()


class Relay:
    """Passes events on as they come, and puts the check's own between them."""

    def __init__(self, check: Check, write: Callable[[bytes], Awaitable[None]]) -> None:
        self._check, self._write = check, write
        self._head: dict[str, Any] = {"object": "chat.completion.chunk"}
        self._finish_reason: object = None
        self._done = False
        # Clients take the usage from the last chunk, so that one waits for the verdict.
        self._tail = b""

    async def run(self, pieces: AsyncIterator[bytes]) -> None:
        async with asyncio.TaskGroup() as tasks:
            tasks.create_task(self._tell_sentences())
            broken = await self._pass_on(pieces)
            if self._done or self._finish_reason:
                self._check.finish(self._finish_reason)
            else:
                self._check.give_up(
                    broken or FaultError("upstream", "The upstream ended it early.")
                )
        await self._add(await self._check.outcome())
        if broken and not self._finish_reason:  # so that a client raises, as it would have
            self._tail += _event(broken.for_openai())
        await self._write(self._tail)

    async def _tell_sentences(self) -> None:
        async for sentence in self._check.sentences():
            await self._add({"sentence": sentence})

    async def _add(self, field: dict[str, Any]) -> None:
        # With a choice, since programs read `choices[0]` of every chunk.
        choice = {"index": 0, "delta": {}, "finish_reason": None}
        await self._write(_event(self._head | {"choices": [choice], "flowtrust": field}))

    async def _pass_on(self, pieces: AsyncIterator[bytes]) -> FaultError | None:
        waiting = b""
        try:
            async for piece in pieces:
                waiting += piece
                while end := _EVENT_END.search(waiting):
                    event, waiting = waiting[: end.end()], waiting[end.end() :]
                    await self._take(event)
                    if self._done:
                        return None
        except FaultError as fault:
            return fault
        # A last event may lack its blank line. One that is cut short is no event.
        if (data := _data_of(waiting)) == _DONE or _object_in(data) is not None:
            await self._take(waiting + b"\n\n")
        return None

    async def _take(self, event: bytes) -> None:
        self._done = (data := _data_of(event)) == _DONE
        chunk = _object_in(data) or {}
        if chunk.get("error"):
            self._check.give_up(FaultError("upstream", "The upstream reported an error."))
        self._head |= {name: chunk[name] for name in ("id", "created", "model") if name in chunk}
        choice = _choice_of(chunk, "delta", self._check) or {}
        self._finish_reason = choice.get("finish_reason") or self._finish_reason
        says = isinstance(delta := choice.get("delta"), dict) and any(delta.values())
        self._tail += event
        if not (self._done or (self._finish_reason and chunk.get("usage") and not says)):
            event, self._tail = self._tail, b""
            await self._write(event)


def _choice_of(reply: dict[str, Any], part: str, check: Check) -> dict[str, Any] | None:
    """The first choice, whose text goes to the check."""
    choices = reply.get("choices")
    if not isinstance(choices, list) or not choices or not isinstance(choices[0], dict):
        return None
    said = own if isinstance(own := choices[0].get(part), dict) else {}
    if len(choices) > 1 or choices[0].get("index"):
        check.give_up(FaultError("skipped", "It has several choices."))
    elif said.get("tool_calls") or said.get("function_call"):
        check.give_up(FaultError("skipped", "It calls a tool."))
    elif isinstance(text := said.get("content"), str):
        check.feed(text)
    elif text is not None:
        check.give_up(FaultError("skipped", "Its content is not plain text."))
    return choices[0]


def _data_of(event: bytes) -> bytes:
    return b"\n".join(line[5:].strip() for line in event.splitlines() if line.startswith(b"data:"))


def _object_in(content: bytes) -> dict[str, Any] | None:
    try:
        value = json.loads(content)
    except (ValueError, RecursionError):
        return None
    return value if isinstance(value, dict) else None


def _event(value: dict[str, Any]) -> bytes:
    return f"data: {json.dumps(value)}\n\n".encode()
