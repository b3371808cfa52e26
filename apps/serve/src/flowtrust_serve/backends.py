"""Where the engine runs: on threads of this process, or on Ray's replicas."""

import asyncio
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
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
    """Each call gets a thread that ends with it.

    A thread that has run a model keeps a team of OpenMP threads. Once the teams outnumber the
    cores, their threads sleep between steps instead of spinning, and every step is slower.
    """

    replicas = 1

    def __init__(self, engine: Engine) -> None:
        self._engine = engine

    async def call(self, method: str, *arguments: Any, key: str = "") -> Any:
        thread = ThreadPoolExecutor(1)
        result = thread.submit(getattr(self._engine, method), *arguments)
        thread.shutdown(wait=False)
        return await asyncio.wrap_future(result)


def _loaded_without_a_team(loading: Loading) -> Engine:
    """The main thread loads, so that a signal can stop it, but must keep no team: see `Local`."""
    import torch

    count = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        return Engine(loading)
    finally:
        torch.set_num_threads(count)


@contextmanager
def started(loading: Loading, ray: str | None, replicas: int) -> Iterator[Backend]:
    """Returns once the models are loaded. `ray` is "local", a cluster's address, or None."""
    if ray is None:
        yield Local(_loaded_without_a_team(loading))
        return
    with connected(ray, "ray.serve", "flowtrust-serve[ray]"):
        from flowtrust_serve.replicas import deployed

        with deployed(loading, replicas) as backend:
            yield backend
