"""Work that waits. Callers take turns, and a turn is one batch of at most so many tokens."""

import asyncio
from collections import deque
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from time import monotonic
from typing import Any, Generic, TypeVar

from flowtrust_serve.faults import FaultError

Item = TypeVar("Item")


@dataclass(frozen=True)
class _Waiting(Generic[Item]):
    item: Item
    tokens: int
    future: asyncio.Future[Any]


class Lane(Generic[Item]):
    """Gives batches to `run`, at most `width` at a time. Cancelling a future withdraws its item.

    Attributes:
        pace: The seconds that a token has lately taken.
    """

    def __init__(
        self, run: Callable[[list[Item]], Awaitable[Sequence[Any]]], width: int, batch_tokens: int
    ) -> None:
        self._run, self._width, self._batch_tokens = run, width, batch_tokens
        self._callers: deque[deque[_Waiting[Item]]] = deque()
        self._workers: set[asyncio.Task[None]] = set()
        self.pace = 0.002

    def add(self, items: Sequence[tuple[Item, int]]) -> list[asyncio.Future[Any]]:
        """One caller's items, each with its tokens. A future's result may be a `FaultError`."""
        loop = asyncio.get_running_loop()
        own = deque(_Waiting(item, tokens, loop.create_future()) for item, tokens in items)
        self._callers += [own] * bool(own)
        for _ in range(min(len(own), self._width - len(self._workers))):
            self._workers.add(loop.create_task(self._work()))
        return [one.future for one in own]

    async def _work(self) -> None:
        try:
            while batch := self._next_batch():
                start = monotonic()
                await self._settle(batch)
                pace = (monotonic() - start) / max(1, sum(one.tokens for one in batch))
                self.pace += (pace - self.pace) / 4
        finally:
            self._workers -= {asyncio.current_task()}

    def _next_batch(self) -> list[_Waiting[Item]]:
        batch: list[_Waiting[Item]] = []
        room, served = self._batch_tokens, None
        while self._callers:
            if not (own := self._callers[0]):
                self._callers.popleft()
            elif own[0].future.done():
                own.popleft()
            elif batch and own[0].tokens > room:
                self._callers.rotate(-(own is served))  # it has had its turn
                break
            else:
                room, served = room - own[0].tokens, own
                batch.append(own.popleft())
        return batch

    async def _settle(self, batch: Sequence[_Waiting[Item]]) -> None:
        """A batch that fails is tried again item by item, so that an item fails alone."""
        try:
            results = await self._run([one.item for one in batch])
        except Exception as error:
            if len(batch) > 1:
                for one in batch:
                    await self._settle([one])
                return
            results = [FaultError.of(error)]
        for one, result in zip(batch, results, strict=True):
            if not one.future.done():
                one.future.set_result(result)
