"""The check of one reply, which runs beside it. Nothing that goes wrong here is raised."""

import asyncio
import json
import uuid
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import closing
from dataclasses import asdict, replace
from typing import Any, Self

from flowtrust import Sentence, Verdict
from flowtrust.chat import Chat

from flowtrust_serve.engine import Job, Scored
from flowtrust_serve.faults import FaultError
from flowtrust_serve.queue import Queue
from flowtrust_serve.service import Service
from flowtrust_serve.settings import Asked
from flowtrust_serve.sizing import Statements, sized, steps

ONLY_CALLS = FaultError("skipped", "It only calls a tool.")
_PAUSE = 0.02  # seconds between steps, so that a fast upstream's pieces are read several at a time


class Check:
    """Starts reading the passages at once. Call `close` in the end.

    Attributes:
        chat: Once the request has been read.
        is_json: The reply's values are checked, each with its keys, when it is whole.
        calls: Whether the reply calls a tool.
        complete: Whether the writer ended the reply itself. None until the upstream says.
    """

    def __init__(
        self, service: Service, read: Callable[[], Chat], asked: Asked, is_json: bool = False
    ) -> None:
        self._service, self._read, self._asked = service, read, replace(asked, brief=True)
        self.id, self.is_json, self.calls = uuid.uuid4().hex, is_json, False
        self.chat: Chat | None = None
        self.complete: bool | None = None
        self._pieces: list[str] = []
        self._news, self._whole = asyncio.Event(), False
        self._sentences: asyncio.Queue[Sentence | None] = asyncio.Queue()
        self._outcome: asyncio.Future[Verdict | FaultError] = asyncio.Future()
        self._task = asyncio.create_task(self._run())

    @property
    def text(self) -> str:
        return "".join(self._pieces)

    def feed(self, piece: str) -> None:
        self._pieces.append(piece)
        self._news.set()

    def finish(self) -> None:
        """The reply is whole."""
        if not self.text.strip():
            self.give_up(ONLY_CALLS if self.calls else FaultError("skipped", "It has no text."))
        if self._whole or self._outcome.done():
            return
        self._whole = True
        self._news.set()
        seconds = self._service.limits.check_seconds
        fault = FaultError("timeout", f"The check took more than {seconds:g} seconds.")
        timer = asyncio.get_running_loop().call_later(seconds, self.give_up, fault)
        self._outcome.add_done_callback(lambda _: timer.cancel())

    def skip(self, reason: str) -> None:
        self.give_up(FaultError("skipped", reason))

    def give_up(self, fault: FaultError) -> None:
        if not self._outcome.done():
            self._service.metrics.count(fault.to_dict())
            self._outcome.set_result(fault)
            self.close()

    def close(self) -> None:
        self._task.cancel()
        self._outcome.cancel()
        self._sentences.put_nowait(None)

    def again(self) -> Self:
        """For another reply to the same request. The feedback that asked for it is no source."""
        return type(self)(self._service, self._read, self._asked, self.is_json)

    async def sentences(self) -> AsyncIterator[Sentence]:
        """The verdicts that come before the outcome. The last sentence's is never among them."""
        while (sentence := await self._sentences.get()) is not None:
            yield sentence

    async def outcome(self) -> Verdict | FaultError:
        return await self._outcome

    async def field(self) -> dict[str, Any]:
        """The outcome as a reply's field `flowtrust`."""
        if isinstance(outcome := await self._outcome, FaultError):
            return unchecked(outcome)
        return {"checked": True, "id": self.id, **outcome.to_dict()}

    async def _run(self) -> None:
        try:
            self.chat = chat = await asyncio.to_thread(self._read)
            queue, job = self._service.queue, Job(chat.example, self._asked)
            with queue.holding(job) as held:
                check = self._followed if held and not self.is_json else self._afterwards
                scored = await check(queue, chat)
            verdict = chat.amended(scored.verdict, bool(self.complete))
            _require_writable(verdict)
            self._service.record(replace(chat.answered(verdict.answer), id=self.id), verdict)
            self._outcome.set_result(verdict)
            self.close()
        except Exception as error:
            self.give_up(FaultError.of(error))

    async def _followed(self, queue: Queue, chat: Chat) -> Scored:
        statements, told, counted = Statements(self._service.limits), 0, 0
        try:
            while True:
                self._news.clear()
                # A sentence is complete only once a word follows it, so the last one waits.
                whole, text = self._whole, self.text if self._whole else self.text.rstrip()
                job = Job(chat.answered(text), self._asked)
                tokens = queue.tokens_of(job)
                job = job._replace(cuts=await asyncio.to_thread(statements.cuts, text))
                for step in steps(self.id, job, whole):
                    result, counted = await queue.follow(step, tokens - counted), tokens
                    if isinstance(result, Scored):
                        return result
                    for sentence in map(chat.cited, result[told:]):
                        _require_writable(sentence)
                        self._sentences.put_nowait(sentence)
                    told = len(result)
                await asyncio.sleep(0 if self._whole else _PAUSE)
                await self._news.wait()
        except BaseException:
            queue.drop(self.id)
            raise

    async def _afterwards(self, queue: Queue, chat: Chat) -> Scored:
        """With no room to keep its passages ready, a reply is checked as any other row is."""
        while not self._whole:
            await self._news.wait()
            self._news.clear()

        def job() -> Job:
            example = chat.answered(_values_in(self.text) if self.is_json else self.text)
            return sized(example, self._asked, self._service.limits)

        [result] = await queue.assess([await asyncio.to_thread(job)])
        if isinstance(result, FaultError):
            raise result
        return result


async def checked(check: Check, text: str) -> Verdict | FaultError:
    """For a reply that is already whole."""
    with closing(check):
        check.feed(text)
        check.complete = True
        check.finish()
        return await check.outcome()


def unchecked(fault: FaultError) -> dict[str, Any]:
    return {"checked": False, "kind": fault.kind, "error": f"The reply was not checked. {fault}"}


def _require_writable(result: Sentence | Verdict) -> None:
    """What can't be written must fail here, as the check, and not in the middle of the reply."""
    json.dumps(asdict(result))


def _values_in(text: str) -> str:
    """A paragraph for each value. One that is no sentence means nothing without its keys."""

    def lines(value: Any, keys: str) -> Iterator[str]:
        if isinstance(value, dict):
            for key, one in value.items():
                yield from lines(one, f"{keys[-200:]} {key.replace('_', ' ')}".strip())
        elif isinstance(value, list):
            for one in value:
                yield from lines(one, keys)
        elif value not in (None, ""):
            said = value if isinstance(value, str) else json.dumps(value)
            yield said if not keys or said.endswith((".", "!", "?", "。")) else f"{keys}: {said}"

    try:
        return "\n\n".join(lines(json.loads(text), ""))
    except (ValueError, RecursionError):
        return text
