"""The check of one reply, which runs beside it. Nothing that goes wrong here stops the reply."""

import asyncio
import json
import uuid
from collections.abc import AsyncIterator
from dataclasses import asdict, replace
from typing import Any

from flowtrust import Verdict

from flowtrust_serve.engine import Job, Step
from flowtrust_serve.faults import FaultError
from flowtrust_serve.proxy.prompts import prompt_of
from flowtrust_serve.queue import Queue
from flowtrust_serve.service import Service

_CUT_OFF, _CITING = "The answer seems to be cut off.", "The citation "  # as verdicts word them
_PAUSE = 0.02  # seconds between steps, so that a fast upstream's pieces are read several at a time


class Check:
    """Starts reading the passages at once. Call `close` in the end."""

    def __init__(self, service: Service, request: Any, options: Any) -> None:
        self._service, self._request, self._options = service, request, options
        self._pieces: list[str] = []
        self._news, self._whole, self._numbered = asyncio.Event(), False, True
        self._sentences: asyncio.Queue[dict[str, Any] | None] = asyncio.Queue()
        self._told, self._cut_off = 0, False
        self._outcome: asyncio.Future[dict[str, Any]] = asyncio.get_running_loop().create_future()
        self._task = asyncio.create_task(self._run())

    def feed(self, piece: str) -> None:
        self._pieces.append(piece)
        self._news.set()

    def finish(self, finish_reason: object) -> None:
        """The reply is whole."""
        if self._whole or self._outcome.done():
            return
        self._whole, self._cut_off = True, finish_reason in ("length", "content_filter")
        self._news.set()
        seconds = self._service.limits.check_seconds
        fault = FaultError("timeout", f"The check took more than {seconds:g} seconds.")
        timer = asyncio.get_running_loop().call_later(seconds, self.give_up, fault)
        self._outcome.add_done_callback(lambda _: timer.cancel())

    def give_up(self, fault: FaultError) -> None:
        sentence = f"The reply was not checked. {fault}"
        self._conclude({"checked": False, "kind": fault.kind, "error": sentence})

    def close(self) -> None:
        self._task.cancel()
        self._outcome.cancel()
        self._sentences.put_nowait(None)

    async def sentences(self) -> AsyncIterator[dict[str, Any]]:
        """Each sentence's verdict as it comes, until there is an outcome."""
        while (sentence := await self._sentences.get()) is not None:
            yield sentence

    async def outcome(self) -> dict[str, Any]:
        """The verdict, or why there is none."""
        return await self._outcome

    def _conclude(self, outcome: dict[str, Any]) -> None:
        if not self._outcome.done():
            self._service.metrics.count(outcome)
            self._outcome.set_result(outcome)
            self.close()

    async def _run(self) -> None:
        try:
            queue, job = self._service.queue, await asyncio.to_thread(self._job)
            with queue.holding(job) as held:
                verdict = await (self._followed if held else self._afterwards)(queue, job)
            self._tell(verdict["sentences"])
            self._conclude(_writable({"checked": True} | self._adjusted(verdict)))
        except Exception as error:
            self.give_up(FaultError.of(error))

    def _job(self) -> Job:
        request, options = self._request, self._options
        if not isinstance(request, dict) or not isinstance(options, dict):
            raise FaultError("bad_input", "The request and its field 'flowtrust' must be objects.")
        if request.get("n") not in (None, 1):
            raise FaultError("skipped", "It has several choices.")
        if isinstance(form := request.get("response_format"), dict) and form.get("type") != "text":
            raise FaultError("skipped", "It is JSON, and the checker reads sentences.")
        prompt = prompt_of(request, options.get("documents") or request.get("documents"))
        self._numbered = prompt.numbered
        return Job(prompt.example, replace(self._service.asked(options), brief=True))

    async def _followed(self, queue: Queue, job: Job) -> dict[str, Any]:
        key, counted = uuid.uuid4().hex, 0
        try:
            while True:
                self._news.clear()
                step = Step(key, job, "".join(self._pieces), self._whole)
                tokens = queue.tokens_of(_answered(job, step.text))
                result, counted = await queue.follow(step, tokens - counted), tokens
                if isinstance(result, Verdict):
                    return result.to_dict()
                self._tell([*map(asdict, result)])
                await asyncio.sleep(0 if self._whole else _PAUSE)
                await self._news.wait()
        except BaseException:
            queue.drop(key)
            raise

    async def _afterwards(self, queue: Queue, job: Job) -> dict[str, Any]:
        """With no room to keep its passages ready, a reply is checked as any other row is."""
        while not self._whole:
            await self._news.wait()
            self._news.clear()
        [row] = await queue.assess([_answered(job, "".join(self._pieces))])
        if isinstance(row, FaultError):
            raise row
        return {name: value for name, value in row.items() if name != "id"}

    def _tell(self, sentences: list[dict[str, Any]]) -> None:
        for sentence in sentences[self._told :]:
            self._sentences.put_nowait(_writable(self._cited(sentence)))
        self._told = max(self._told, len(sentences))

    def _cited(self, sentence: dict[str, Any]) -> dict[str, Any]:
        """A mark that counts passages inside one message can't be checked."""
        return sentence if self._numbered else sentence | {"citations": []}

    def _adjusted(self, verdict: dict[str, Any]) -> dict[str, Any]:
        """With what only the proxy knows."""
        caveats = [c for c in verdict["caveats"] if self._numbered or not c.startswith(_CITING)]
        decision = verdict["decision"]
        if self._cut_off:
            caveats, decision = [*dict.fromkeys([*caveats, _CUT_OFF])], decision and "abstain"
        sentences = [*map(self._cited, verdict["sentences"])]
        return verdict | {"sentences": sentences, "caveats": caveats, "decision": decision}


def _writable(field: dict[str, Any]) -> dict[str, Any]:
    """What can't be written must fail here, as the check, and not in the middle of the reply."""
    json.dumps(field)
    return field


def _answered(job: Job, text: str) -> Job:
    return Job(replace(job.example, answer=text), job.asked)
