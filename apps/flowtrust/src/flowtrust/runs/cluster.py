"""Record on Ray Data, with one copy of the models in each actor."""

import pickle
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from flowtrust.errors import FlowtrustError
from flowtrust.example import Example
from flowtrust.models.loading import Models
from flowtrust.recipe import Detail, Recipe
from flowtrust.runs.connecting import connected
from flowtrust.signals.chunks import chunked
from flowtrust.signals.extractor import Extractor
from flowtrust.signals.record import Record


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
