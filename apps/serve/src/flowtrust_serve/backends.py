"""Where the engine runs: on threads of this process, or on Ray's replicas."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Protocol

from flowtrust.runs.connecting import connected

from flowtrust_serve.engine import Engine
from flowtrust_serve.settings import Loading


class Backend(Protocol):
    @property
    def replicas(self) -> int: ...

    async def call(self, method: str, *arguments: Any, key: str = "") -> Any:
        """Call a method of an `Engine`. Calls with one `key` go to one replica while it lives."""
        ...


class Local:
    replicas = 1

    def __init__(self, engine: Engine) -> None:
        self._engine = engine

    async def call(self, method: str, *arguments: Any, key: str = "") -> Any:
        return await asyncio.to_thread(getattr(self._engine, method), *arguments)


@contextmanager
def started(loading: Loading, ray: str | None, replicas: int) -> Iterator[Backend]:
    """Returns once the models are loaded. `ray` is "local", a cluster's address, or None."""
    if ray is None:
        yield Local(Engine(loading))
        return
    with connected(ray, "ray.serve", "flowtrust-serve[ray]"):
        from flowtrust_serve.replicas import deployed

        with deployed(loading, replicas) as backend:
            yield backend
