"""Engines as replicas on Ray Serve. Ray's own HTTP proxy stays off."""

import asyncio
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

import ray
from flowtrust import FlowtrustError
from ray import serve
from ray.exceptions import RayActorError
from ray.serve._private import replica as internals

from flowtrust_serve.engine import Engine
from flowtrust_serve.faults import FaultError
from flowtrust_serve.settings import Loading

_TRIES = 3  # a row that kills its replica must not go on to kill them all
_QUIET = {"log_level": "ERROR", "enable_access_log": False}


class Replica:
    """Faults go back as values. Ray would log a raised one, with any text that it quotes."""

    def __init__(self, loading: Loading) -> None:
        # Each replica opens a port on every address, for a transport that is not used here.
        bind = vars(internals)["add_port_to_grpc_server"]
        vars(internals)["add_port_to_grpc_server"] = lambda server, _: bind(server, "127.0.0.1:0")
        self._engine: Engine | FlowtrustError
        try:
            self._engine = Engine(loading)
        except FlowtrustError as error:
            self._engine = error

    @serve.multiplexed(max_num_models_per_replica=1024)  # type: ignore[untyped-decorator]
    async def remember(self, key: str) -> str:
        """Ray then sends this key's later calls here."""
        return key

    async def __call__(self, method: str, arguments: tuple[Any, ...], key: str) -> Any:
        if isinstance(self._engine, FlowtrustError):
            return self._engine
        if key:
            await self.remember(key)
        try:
            return await asyncio.to_thread(getattr(self._engine, method), *arguments)
        except Exception as error:
            return FaultError.of(error)


@dataclass(frozen=True)
class Replicas:
    handle: Any
    replicas: int

    async def call(self, method: str, *arguments: Any, key: str = "") -> Any:
        handle = self.handle.options(multiplexed_model_id=key) if key else self.handle
        for _ in range(_TRIES):
            try:
                result = await handle.remote(method, arguments, key)
            except RayActorError:
                continue
            if isinstance(result, Exception):
                raise result
            return result
        raise FaultError("model", f"{_TRIES} replicas in turn died while they worked on this row.")


@contextmanager
def deployed(loading: Loading, replicas: int) -> Iterator[Replicas]:
    resources, name = ray.cluster_resources(), f"flowtrust-{uuid.uuid4().hex[:8]}"
    gpus = resources.get("GPU", 0) if loading.device.startswith(("auto", "cuda")) else 0
    room, what = (gpus, "GPUs") if gpus else (resources.get("CPU", 0), "cores")
    if replicas > room:
        raise FlowtrustError(f"The cluster has {room:.0f} {what}, too few for {replicas} replicas.")
    cores = 1 if gpus else min(4, room // replicas)
    deployment = serve.deployment(
        num_replicas=replicas,
        max_ongoing_requests=64,  # the queue in front already bounds them
        ray_actor_options={"num_cpus": cores, "num_gpus": min(gpus, 1)},
        logging_config=_QUIET,
    )(Replica)
    folder = loading.calibrator and loading.calibrator.resolve()
    serve.start(proxy_location="Disabled", logging_config=_QUIET)
    try:
        application = deployment.bind(replace(loading, calibrator=folder))
        handle = serve.run(application, name=name, route_prefix=None)
        if isinstance(failure := handle.remote("describe", (), "").result(), Exception):
            raise failure
        yield Replicas(handle, replicas)
    finally:
        serve.delete(name)
