"""Settings, models and stored runs: from examples to records and verdicts."""

from flowtrust.confidence.risk import Risk
from flowtrust.confidence.settings import resolve
from flowtrust.errors import blaming, causes
from flowtrust.extractor import Extractor
from flowtrust.files.outputs import write_whole
from flowtrust.models.devices import resolve_device
from flowtrust.models.loading import Models
from flowtrust.models.revisions import revision
from flowtrust.pipeline import Pipeline
from flowtrust.recipe import Detail, Recipe, canonical
from flowtrust.record import RECORD_VERSION, Record
from flowtrust.runs.keys import key_of
from flowtrust.runs.resuming import Resuming
from flowtrust.runs.store import Run
from flowtrust.runs.workers import Workers

__all__ = [
    "RECORD_VERSION",
    "Detail",
    "Extractor",
    "Models",
    "Pipeline",
    "Recipe",
    "Record",
    "Resuming",
    "Risk",
    "Run",
    "Workers",
    "blaming",
    "canonical",
    "causes",
    "key_of",
    "resolve",
    "resolve_device",
    "revision",
    "write_whole",
]
