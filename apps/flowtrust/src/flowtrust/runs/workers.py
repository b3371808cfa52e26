"""Where the rows of a long run are extracted."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Protocol

from flowtrust.errors import FlowtrustError
from flowtrust.example import Example
from flowtrust.extractor import Extractor
from flowtrust.models.loading import Models
from flowtrust.recipe import Detail, Recipe
from flowtrust.record import Record
from flowtrust.runs.cluster import RayExtractor


class RecordSource(Protocol):
    """An `Extractor`, or something that spreads its work or remembers its results."""

    @property
    def recipe(self) -> Recipe: ...

    def extract(
        self, rows: Iterable[Example | FlowtrustError], detail: Detail = Detail.USUAL
    ) -> Iterator[Record | FlowtrustError]:
        """A record or an error for each row, in order."""
        ...


@dataclass(frozen=True)
class Workers:
    """This process, or Ray: "local", or a cluster's address."""

    device: str = "auto"
    ray: str | None = None

    def extractor(self, recipe: Recipe, repeatable: bool = True) -> RecordSource:
        """It loads its models when a row first needs them. See `Extractor` for `repeatable`."""
        if self.ray is None:
            return Extractor(Models(recipe, self.device), repeatable)
        return RayExtractor(recipe, self.ray, self.device, repeatable)
