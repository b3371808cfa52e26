"""Record on Ray Data, with one copy of the models in each actor."""

import logging
import os
import pickle
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any
from unittest.mock import patch

from flowtrust.errors import FlowtrustError
from flowtrust.example import Example
from flowtrust.models.loading import Models
from flowtrust.recipe import Detail, Recipe
from flowtrust.signals.chunks import chunked
from flowtrust.signals.extractor import Extractor
from flowtrust.signals.record import Record

# Ray reads these as it is imported.
_ENVIRONMENT = {
    "RAY_USAGE_STATS_ENABLED": "0",
    # Despite its name, this binds a local instance to the loopback address on every system.
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
}
_DEFAULTS = {
    # Under `uv run`, Ray would otherwise upload the folder and build an environment per worker.
    "RAY_ENABLE_UV_RUN_RUNTIME_ENV": "0",
    # Ray's core logs as an error that Ray Data's actors need the object store to restart.
    "RAY_BACKEND_LOG_LEVEL": "fatal",
}


class _Actor:
    def __init__(self, recipe: Recipe, device: str, detail: Detail) -> None:
        self._extractor, self._detail = Extractor(Models(recipe, device), repeatable=True), detail

    def __call__(self, chunk: dict[str, bytes]) -> dict[str, bytes]:
        try:
            results = list(self._extractor.extract(pickle.loads(chunk["rows"]), self._detail))
        except FlowtrustError as error:
            # Sent as a value, so that the user gets its sentence and not Ray's traceback.
            return {"rows": pickle.dumps(error)}
        return {"rows": pickle.dumps(results)}


@dataclass(frozen=True)
class RayExtractor:
    recipe: Recipe
    address: str
    device: str

    def extract(
        self, rows: Iterable[Example | FlowtrustError], detail: Detail = Detail.USUAL
    ) -> Iterator[Record | FlowtrustError]:
        """Results in order. Ray restarts an actor that dies, and runs its chunk again."""
        rows = list(rows)
        if len(bad := [row for row in rows if isinstance(row, FlowtrustError)]) == len(rows):
            yield from bad  # not worth starting Ray for
            return
        items = [{"rows": pickle.dumps(chunk)} for chunk in chunked(rows)]
        with connected(self.address) as ray:
            context = ray.data.DataContext.get_current()
            context.execution_options.preserve_order = True
            context.enable_progress_bars = context.print_on_execution_start = False
            resources = ray.cluster_resources()
            gpus = int(resources.get("GPU", 0)) if self.device.startswith(("auto", "cuda")) else 0
            cores = int(resources.get("CPU", 1))
            # Each actor holds the models, so many cores go to few actors.
            cores_each = 1 if gpus else max(1, min(4, cores // 2))
            dataset = ray.data.from_items(items, override_num_blocks=len(items)).map(
                _Actor,
                fn_constructor_args=(self.recipe, self.device, detail),
                compute=ray.data.ActorPoolStrategy(
                    size=min(len(items), gpus or cores // cores_each)
                ),
                num_cpus=cores_each,
                num_gpus=min(gpus, 1),
            )
            for chunk in dataset.iter_rows():
                results = pickle.loads(chunk["rows"])
                if isinstance(results, FlowtrustError):
                    raise results
                yield from results


@contextmanager
def connected(address: str) -> Iterator[Any]:
    """The `ray` module, joined to a cluster. "local" starts one on the loopback address."""
    os.environ.update(_ENVIRONMENT if address == "local" else {"RAY_USAGE_STATS_ENABLED": "0"})
    for name, value in _DEFAULTS.items():
        os.environ.setdefault(name, value)
    try:
        import ray
        import ray.data
    except ImportError as error:
        raise FlowtrustError(
            "Extracting on Ray needs the extra 'ray': install flowtrust[ray]."
        ) from error
    if ray.is_initialized():
        yield ray
        return
    logging.getLogger("ray.data").setLevel(logging.ERROR)
    try:
        # Even with the dashboard and usage statistics off, Ray starts a server that asks the cloud
        # metadata addresses where it is running. Ray Data doesn't need that server.
        with patch("ray._private.services.start_api_server", return_value=("", None)):
            ray.init(
                address, include_dashboard=False, log_to_driver=False, logging_level=logging.ERROR
            )
    except (ConnectionError, ValueError) as error:
        raise FlowtrustError(f"Can't reach a Ray cluster at '{address}'.") from error
    try:
        yield ray
    finally:
        ray.shutdown()
