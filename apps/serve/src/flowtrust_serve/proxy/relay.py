"""One exchange with the upstream: its reply is passed on, marked with a verdict, or guarded."""

import asyncio
import json
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack, closing, suppress
from dataclasses import asdict
from typing import TypeAlias

from starlette.types import Send

from flowtrust_serve.checking import Check, unchecked
from flowtrust_serve.faults import FaultError
from flowtrust_serve.gate import Gate
from flowtrust_serve.proxy.dialect import Dialect
from flowtrust_serve.proxy.events import Event, Json, events_in, object_in, written
from flowtrust_serve.proxy.upstream import Reply
from flowtrust_serve.settings import Policy

Ask: TypeAlias = Callable[[bytes], Awaitable[Reply]]

_UNKNOWN = unchecked(FaultError("skipped", "The proxy does not check this route."))


class Relay:
    """Close it in the end, which also ends its checks and the upstream's replies."""

    def __init__(self, ask: Ask, send: Send) -> None:
        self._ask, self._send, self._stack = ask, send, AsyncExitStack()

    async def aclose(self) -> None:
        await self._stack.aclose()

    async def passed(self, body: bytes) -> None:
        await self._pass_on(await self._reply(body))

    async def marked_unchecked(self, body: bytes) -> None:
        """For a route that may give a model's text, in a format that the proxy doesn't know."""
        reply = await self._reply(body)
        if reply.status != 200 or await reply.form() == "other":
            await self._pass_on(reply)
        elif await reply.form() == "json":
            content = await reply.read()
            if (document := object_in(content)) is not None:
                content = json.dumps(document | {"flowtrust": _UNKNOWN}).encode()
            await self._whole(reply, content, _UNKNOWN)
        else:
            await self._mark_first_event(reply)

    async def _mark_first_event(self, reply: Reply) -> None:
        await self._start(reply, "unchecked")
        marked = False
        async for raw, data, _ in events_in(reply.pieces()):
            if data and not marked:
                name = data.get("type") if raw.lstrip().startswith(b"event:") else None
                raw, marked = written(data | {"flowtrust": _UNKNOWN}, name), True
            await self._write(raw)

    async def checked(self, body: bytes, dialect: Dialect, check: Check, policy: Policy) -> None:
        self._stack.enter_context(closing(check))
        reply = await self._reply(body)
        gate = None if policy.on_fail == "flag" else Gate(policy, check)
        if reply.status // 100 != 2:
            await self._pass_on(reply)
        elif await reply.form() != "events":
            await self._checked_whole(reply, dialect, check, gate)
        else:
            await self._start(reply, "pending")
            if gate:
                await self._guarded(reply, dialect, gate)
            else:
                await self._flagged(reply, dialect, check)

    async def _checked_whole(
        self, reply: Reply, dialect: Dialect, check: Check, gate: Gate | None
    ) -> None:
        if (document := object_in(content := await reply.read())) is None:
            check.give_up(fault := FaultError("upstream", "The upstream's reply is not JSON."))
            if gate:
                raise fault
            await self._whole(reply, content, unchecked(fault))
            return
        dialect.read(document, check)
        check.finish()
        if gate and (second := await self._retry(dialect, gate)):
            with suppress(FaultError):
                if other := object_in(await second.read()):
                    gate.restart(self._again(check))
                    dialect.read(document := other, gate.check)
                    gate.check.finish()
        text = await gate.close() if gate else ""
        if gate and gate.withholds:
            document = dialect.rewritten(document, text)
        field = await (gate or check).field()
        await self._whole(reply, json.dumps(dialect.marked(document, field)).encode(), field)

    async def _flagged(self, reply: Reply, dialect: Dialect, check: Check) -> None:
        """Passes events on as they come, and puts the check's own between them."""
        waiting: list[Event] = []

        async def take(event: Event, waits: bool) -> None:
            waiting.append(event)
            if not waits:
                content, waiting[:] = b"".join(one.raw for one in waiting), []
                await self._write(content)

        told = 0
        async with asyncio.TaskGroup() as tasks:
            reading = tasks.create_task(_read(reply, dialect, check, take))
            async for sentence in check.sentences():
                told = sentence.end
                await self._write(dialect.noted({"sentence": asdict(sentence)}))
        field = await check.field()
        rest = [one for one in field.get("sentences", ()) if one["start"] >= told]
        await self._write(b"".join(dialect.noted({"sentence": one}) for one in rest))
        await self._write(dialect.ending(waiting, field))
        if (broken := reading.result()) and check.complete is None:
            await self._write(written(broken.for_openai()))  # so that a client raises

    async def _guarded(self, reply: Reply, dialect: Dialect, gate: Gate) -> None:
        """None of the upstream's events is passed on. The dialect writes a stream of its own."""
        await self._try(reply, dialect, gate)
        if second := await self._retry(dialect, gate):
            dialect.forget()
            await self._write(dialect.say(gate.restart(self._again(gate.check))))
            await self._try(second, dialect, gate)
        text = await gate.close()
        await self._write(dialect.close(text, gate.withholds, await gate.field()))

    async def _try(self, reply: Reply, dialect: Dialect, gate: Gate) -> None:
        async with asyncio.TaskGroup() as tasks:
            tasks.create_task(
                _read(reply, dialect, gate.check, lambda event, _: self._write(dialect.hold(event)))
            )
            async for sentence in gate.check.sentences():
                await self._write(dialect.say(gate.take(sentence)))

    async def _retry(self, dialect: Dialect, gate: Gate) -> Reply | None:
        """The second reply. If the upstream gives none, the first try stands, and is blocked."""
        if feedback := await gate.feedback():
            with suppress(FaultError):
                fields = dialect.asking_again(gate.check.text, feedback)
                reply = await self._reply(json.dumps(fields).encode())
                return reply if reply.status == 200 else None
        return None

    def _again(self, check: Check) -> Check:
        return self._stack.enter_context(closing(check.again()))

    async def _reply(self, body: bytes) -> Reply:
        reply = await self._ask(body)
        self._stack.push_async_callback(reply.close)
        return reply

    async def _pass_on(self, reply: Reply) -> None:
        await self._start(reply, "unchecked")
        async for piece in reply.pieces(bounded=False):
            await self._write(piece)

    async def _whole(self, reply: Reply, content: bytes, field: Json) -> None:
        decision = (field["decision"] or "none") if field["checked"] else "unchecked"
        await self._start(reply, decision, field.get("action"))
        await self._write(content)

    async def _start(self, reply: Reply, decision: str, action: str | None = None) -> None:
        own = {b"x-flowtrust-decision": decision, b"x-flowtrust-action": action}
        headers = [one for one in reply.headers if one[0] not in own]
        headers += [(name, value.encode()) for name, value in own.items() if value]
        await self._send(
            {"type": "http.response.start", "status": reply.status, "headers": headers}
        )

    async def _write(self, content: bytes) -> None:
        if content:
            await self._send({"type": "http.response.body", "body": content, "more_body": True})


async def _read(
    reply: Reply, dialect: Dialect, check: Check, take: Callable[[Event, bool], Awaitable[None]]
) -> FaultError | None:
    """Feed a stream to its check and to `take`. Returns what broke it off, if anything did."""
    broken = None
    try:
        async for event in events_in(reply.pieces()):
            await take(event, dialect.read_event(event, check))
    except FaultError as fault:
        broken = fault
    if check.complete is None:
        check.give_up(broken or FaultError("upstream", "The upstream ended it early."))
    check.finish()
    return broken
