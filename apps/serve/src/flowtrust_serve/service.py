"""What the routes share. It exists before the models do, and says so while they load."""

from dataclasses import replace
from typing import Any, get_args

from flowtrust import Example, Verdict
from flowtrust.telemetry import traced

from flowtrust_serve.backends import Backend
from flowtrust_serve.faults import FaultError
from flowtrust_serve.log import Log
from flowtrust_serve.metrics import Metrics
from flowtrust_serve.queue import Queue
from flowtrust_serve.settings import Asked, OnFail, Policy, Settings

_OPTIONS = ("documents", "max_risk", "confidence_level", "on_fail", "fallback")


class Service:
    def __init__(self, settings: Settings) -> None:
        self.settings, self.limits, self.metrics = settings, settings.limits, Metrics()
        self.models: dict[str, str | None] = {}
        self._queue: Queue | None = None
        self._log = settings.log and Log(settings.log)

    def open(self, backend: Backend, models: dict[str, str | None]) -> None:
        queue = Queue(backend, self.limits)
        self.metrics.queue.set_function(lambda: queue.rows)
        self.metrics.held.set_function(lambda: queue.held)
        self.models, self._queue = models, queue

    @property
    def queue(self) -> Queue:
        if self._queue is None:
            raise FaultError("loading", "The models are still loading.", retry_after=5)
        return self._queue

    def asked(self, fields: dict[str, Any]) -> Asked:
        """What these fields ask for. One that is absent or null is left to the settings."""
        names = "max_risk", "confidence_level", "brief"
        given = {name: fields[name] for name in names if fields.get(name) is not None}
        return _checked(replace(self.settings.asked, **given))

    def options(self, fields: Any) -> tuple[Asked, Policy]:
        """From a request's field `flowtrust`. A misspelt key must not leave a reply unguarded."""
        if not isinstance(fields, dict):
            raise FaultError("bad_input", "The field 'flowtrust' must be an object.")
        for name in sorted(fields.keys() - {*_OPTIONS}):
            sentence = f"Flowtrust has no option {name[:40]!r}; it has {', '.join(_OPTIONS)}."
            raise FaultError("bad_input", sentence)
        given = {x: fields[x] for x in ("on_fail", "fallback") if fields.get(x) is not None}
        policy = replace(self.settings.policy, **given)
        if policy.on_fail not in get_args(OnFail):
            sentence = f"The field 'on_fail' must be one of {', '.join(get_args(OnFail))}."
            raise FaultError("bad_input", sentence)
        if not isinstance(policy.fallback, str) or not policy.fallback.strip():
            raise FaultError("bad_input", "The field 'fallback' must be a text that is not blank.")
        return self.asked(fields), policy

    def record(self, example: Example, verdict: Verdict) -> None:
        """Every verdict comes here, for the metrics, the tracer and the log."""
        self.metrics.count(vars(traced(verdict)))
        if self._log:
            self._log.add(example, verdict)


def _checked(asked: Asked) -> Asked:
    if not isinstance(asked.brief, bool):
        raise FaultError("bad_input", "The field 'brief' must be true or false.")
    for name in ("max_risk", "confidence_level"):
        value = getattr(asked, name)
        if value is not None and not (isinstance(value, float) and 0 < value < 1):
            sentence = f"The field '{name}' must be a number between 0 and 1, such as 0.2."
            raise FaultError("bad_input", sentence)
    return asked
