"""Admits work for the engine, up to the limits. It knows nothing of HTTP.

Short rows, long rows and the steps of replies under way have lanes of their own, which run side by
side. So neither a long row nor a backlog holds up the others.
"""

import asyncio
import math
import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from flowtrust import FlowtrustError

from flowtrust_serve.backends import Backend
from flowtrust_serve.engine import Job, Scored, Step
from flowtrust_serve.faults import FaultError
from flowtrust_serve.lanes import Lane
from flowtrust_serve.settings import Limits
from flowtrust_serve.sizing import steps, tokens_in

_LEAST_TOKENS = 100  # a row costs this much, however short


class Queue:
    """The one way to the backend.

    Attributes:
        rows, tokens: Waiting or being worked on.
        held: The tokens of the passages that are kept ready for replies.
    """

    def __init__(self, backend: Backend, limits: Limits) -> None:
        self.backend, self._limits = backend, limits
        self.rows = self.tokens = self.held = 0
        self._short = Lane(self._assess, backend.replicas, limits.batch_tokens)
        self._long = Lane(self._assess_long, backend.replicas, 0)
        self._long_steps = Lane(self._follow, backend.replicas, 0)
        self._steps = Lane(self._follow, backend.replicas, 0)
        self._drops = Lane(self._drop, 1, 0)
        self._following: set[str] = set()

    async def assess(self, jobs: Sequence[Job | FaultError]) -> list[Scored | FaultError]:
        """Cancelling this withdraws the jobs that still wait, and stops one that goes in steps.

        Raises:
            FaultError: The queue has no room for them all.
        """
        results: list[Any] = [self._sized(job) for job in jobs]
        sized = {at: one for at, one in enumerate(results) if not isinstance(one, FaultError)}
        if self.rows + len(sized) > self._limits.queue_rows:
            wait = self._short.pace * self.tokens / self.backend.replicas / 2
            raise FaultError("busy", "The queue is full; try again later.", math.ceil(wait))
        long = {at: x for at, x in sized.items() if x[0].cuts or self._is_long(x[1])}
        short, left = {at: one for at, one in sized.items() if at not in long}, asyncio.Event()
        futures = dict(zip(short, self._short.add([*short.values()]), strict=True))
        items = [((job, left), tokens) for job, tokens in long.values()]
        futures |= zip(long, self._long.add(items), strict=True)
        for at, future in futures.items():
            self._count(future, sized[at][1])
        try:
            done = await asyncio.gather(*futures.values())
        finally:
            left.set()
        for at, result in zip(futures, done, strict=True):
            results[at] = FaultError.of(result) if isinstance(result, FlowtrustError) else result
        return results

    @contextmanager
    def holding(self, job: Job) -> Iterator[bool]:
        """Yields whether there is room to keep a reply's passages ready."""
        tokens = self.tokens_of(job)
        taken = tokens if self.held + tokens <= self._limits.held_tokens else 0
        self.held += taken
        try:
            yield bool(taken)
        finally:
            self.held -= taken

    async def follow(self, step: Step, new_tokens: int) -> Any:
        """What `Engine.follow` gives. Call it while `holding`."""
        lane = self._long_steps if self._is_long(new_tokens) else self._steps
        self._following.add(step.key)
        if isinstance(result := await lane.add([(step, 1)])[0], FaultError):
            raise result
        if step.last:
            self._following.discard(step.key)
        return result

    def drop(self, key: str) -> None:
        """Give up on a reply that was being followed."""
        self._following.discard(key)
        self._drops.add([(key, 1)])

    def tokens_of(self, job: Job) -> int:
        return max(tokens_in(job.example, self._limits) + job.overhead, _LEAST_TOKENS)

    def _sized(self, job: Job | FaultError) -> tuple[Job, int] | FaultError:
        try:
            return job if isinstance(job, FaultError) else (job, self.tokens_of(job))
        except FaultError as fault:
            return fault

    def _is_long(self, tokens: int) -> bool:
        return tokens > self._limits.batch_tokens

    def _count(self, future: asyncio.Future[Any], tokens: int) -> None:
        def release(_: object) -> None:
            self.rows, self.tokens = self.rows - 1, self.tokens - tokens

        self.rows, self.tokens = self.rows + 1, self.tokens + tokens
        future.add_done_callback(release)

    async def _assess(self, jobs: list[Job]) -> Any:
        return await self.backend.call("assess", jobs)

    async def _assess_long(self, items: list[tuple[Job, asyncio.Event]]) -> Any:
        """A brief verdict on many statements is made in steps, so that it can be stopped."""
        [(job, left)], key = items, uuid.uuid4().hex
        if not job.cuts or not job.asked.brief:
            return await self._assess([job])
        for step in steps(key, job, last=True):
            if left.is_set():
                self.drop(key)
                return [None]
            result = await self.backend.call("follow", step, key=key)
        return [result]

    async def _follow(self, batch: list[Step]) -> list[Any]:
        [step] = batch
        result = await self.backend.call("follow", step, key=step.key)
        if step.key not in self._following:  # it was dropped while this step ran
            self.drop(step.key)
        return [result]

    async def _drop(self, keys: list[str]) -> list[Any]:
        return [await self.backend.call("drop", key, key=key) for key in keys]
