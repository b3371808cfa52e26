"""Extract records on Ray, with one copy of the models in each worker."""

import os
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

import torch

from flowtrust.errors import FlowtrustError
from flowtrust.example import Example
from flowtrust.extractor import Extractor, chunked, is_checked, is_traced
from flowtrust.models.loading import Models, generator_size
from flowtrust.recipe import Detail, Recipe
from flowtrust.record import Record
from flowtrust.runs.connecting import connected
from flowtrust.runs.placing import Placement, placed

Row: TypeAlias = Example | FlowtrustError
Result: TypeAlias = Record | FlowtrustError

_BESIDE_WEIGHTS = 1_500_000_000  # bytes: the libraries, the two small models and a usual row
_VERIFIER = 1_800_000_000  # the larger one, in float32
_JOBS_AHEAD = 4  # for each worker; results wait in memory for those before them
# Neighbours often share their passages, which each job has to read anew.
_CHUNKS_IN_LONG_JOB = 4
# These change a record, so a worker takes the caller's and not its node's.
_SETTINGS = "FLOWTRUST_PACK", "FLOWTRUST_ANSWER_VERIFIER"
_DIED = "most likely for lack of memory"


@dataclass(frozen=True)
class RayExtractor:
    """Unless it is `repeatable`, as in `Extractor`, a worker takes several chunks at a time."""

    recipe: Recipe
    address: str
    device: str
    repeatable: bool = True

    def extract(self, rows: Iterable[Row], detail: Detail = Detail.USUAL) -> Iterator[Result]:
        """Results in order. A worker that dies is replaced, and a row that kills one fails."""
        rows = list(rows)
        if len(bad := [row for row in rows if isinstance(row, FlowtrustError)]) == len(rows):
            yield from bad  # not worth starting Ray for
            return
        checks = any(is_checked(row, detail) for row in rows)
        traces = self.recipe.verifier is None or any(is_traced(row, detail) for row in rows)
        with connected(self.address) as ray:
            weights = (generator_size(self.recipe) if traces else 0) + _VERIFIER * (traces + checks)
            placement = self._placement(ray, weights)
            device = self.device if placement.gpus else "cpu"
            settings = {name: os.environ.get(name, "") for name in _SETTINGS}
            arguments = self.recipe, device, detail, self.repeatable, traces, checks, settings
            with closing(_Pool(ray, placement, arguments)) as pool:
                yield from pool.results(rows, 1 if self.repeatable else _CHUNKS_IN_LONG_JOB)

    def _placement(self, ray: Any, weights: int) -> Placement:
        nodes = [node["Resources"] for node in ray.nodes() if node["Alive"]]
        gpus = self.device != "cpu" and any(node.get("GPU", 0) >= 1 for node in nodes)
        # Ray counts the cards that the driver lists, whether or not this torch can use them.
        gpus = gpus and ray.get(ray.remote(num_cpus=0, num_gpus=1)(_has_gpu).remote())
        if self.device not in ("auto", "cpu", "spread") and not gpus:
            raise FlowtrustError(
                f"The device '{self.device}' is not available to Ray's workers; try 'cpu'."
            )
        return placed(nodes, _BESIDE_WEIGHTS + (0 if gpus else weights), int(gpus))


def _has_gpu() -> bool:
    return torch.cuda.is_available()


class _Worker:
    """A fault is sent as a value, so that the user gets its sentence and not Ray's traceback."""

    def __init__(
        self,
        recipe: Recipe,
        device: str,
        detail: Detail,
        repeatable: bool,
        traces: bool,
        checks: bool,
        settings: dict[str, str],
    ) -> None:
        os.environ.update(settings)
        self._extractor, self._detail = Extractor(Models(recipe, device), repeatable), detail
        self._traces, self._checks = traces, checks

    def extract(self, rows: list[Row]) -> list[Result] | FlowtrustError:
        try:
            if self._traces:
                self._extractor.load(self._detail)
            if self._checks:
                self._extractor.load_checker()
            return list(self._extractor.extract(rows, self._detail))
        except FlowtrustError as error:
            return error


@dataclass(frozen=True)
class _Job:
    """The rows from number `first` on. A job without rows only loads the models."""

    first: int
    rows: list[Row]
    deaths: int = 0


class _Pool:
    """Workers that each have one job at a time."""

    def __init__(self, ray: Any, placement: Placement, arguments: tuple[Any, ...]) -> None:
        asked = {"num_cpus": placement.cores, "num_gpus": placement.gpus}
        self._kind = ray.remote(**asked, memory=placement.memory)(_Worker)
        self._ray, self._size, self._arguments = ray, placement.workers, arguments
        self._idle: list[Any] = []
        self._busy: dict[Any, tuple[Any, _Job]] = {}
        self._waiting: deque[_Job] = deque()
        self._done: dict[int, list[Result]] = {}

    def results(self, rows: list[Row], chunks_in_job: int) -> Iterator[Result]:
        for job in chunked(enumerate(rows), chunks_in_job):
            self._waiting.append(_Job(job[0][0], [row for _, row in job]))
        ahead, given = _JOBS_AHEAD * self._size * len(self._waiting[0].rows), 0
        for _ in range(min(self._size, len(self._waiting))):
            self._start_worker()
        while given < len(rows):
            while self._idle and self._waiting and self._waiting[0].first < given + ahead:
                self._give(self._idle.pop(), self._waiting.popleft())
            if given in self._done:
                given += len(ready := self._done.pop(given))
                yield from ready
            else:
                self._collect(self._ray.wait([*self._busy])[0][0])

    def close(self) -> None:
        for worker in (*self._idle, *(worker for worker, _ in self._busy.values())):
            self._ray.kill(worker)

    def _start_worker(self, deaths: int = 0) -> None:
        self._give(self._kind.remote(*self._arguments), _Job(0, [], deaths))

    def _give(self, worker: Any, job: _Job) -> None:
        self._busy[worker.extract.remote(job.rows)] = worker, job

    def _collect(self, finished: Any) -> None:
        worker, job = self._busy.pop(finished)
        try:
            results = self._ray.get(finished)
        except self._ray.exceptions.RayError as error:
            self._ray.kill(worker)
            if not job.rows and job.deaths:
                raise FlowtrustError(
                    f"Ray's workers die while loading the models, {_DIED}, or because a node "
                    "lacks Flowtrust.",
                    kind="model",
                ) from error
            self._start_worker(deaths=int(not job.rows))
            if job.rows:
                self._try_again(job)
            return
        self._idle.append(worker)
        if isinstance(results, FlowtrustError):
            raise results
        if job.rows:
            self._done[job.first] = results

    def _try_again(self, job: _Job) -> None:
        """Once as a whole, since the rows may not be to blame, and then one row at a time."""
        if not job.deaths:
            again = [replace(job, deaths=1)]
        elif len(job.rows) > 1:
            again = [_Job(job.first + at, [row], 1) for at, row in enumerate(job.rows)]
        else:
            message = f"This row kills its Ray worker, {_DIED}; shorten it."
            failure = FlowtrustError(message, kind="too_large").about(job.rows[0].id)
            self._done[job.first], again = [failure], []
        self._waiting = deque(sorted([*again, *self._waiting], key=lambda one: one.first))
