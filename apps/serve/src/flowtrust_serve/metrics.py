"""What Prometheus reads. No label holds anything that a caller wrote."""

from collections.abc import Mapping
from typing import Any

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector

_SECONDS = (0.01, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 120)


class Metrics:
    def __init__(self) -> None:
        self.registry = CollectorRegistry()
        ProcessCollector(registry=self.registry)
        own: dict[str, Any] = {"namespace": "flowtrust", "registry": self.registry}
        self.latency = Histogram(
            "request_seconds", "Until the last byte.", ["route", "status"], buckets=_SECONDS, **own
        )
        self.queue = Gauge("queue_rows", "Rows that are waiting or being worked on.", **own)
        self.held = Gauge("held_tokens", "Passages kept ready for replies under way.", **own)
        self._faults = Counter("faults", "Rows and replies with no verdict.", ["kind"], **own)
        self._decisions = Counter("decisions", "Verdicts by decision.", ["decision"], **own)
        self._out_of_scope = Counter("out_of_scope", "Verdicts that are not calibrated.", **own)
        self._expected = Counter("expected_accepts", "The sum of the verdicts' coverage.", **own)
        tenths = [step / 10 for step in range(1, 11)]
        self._confidence = Histogram("confidence", "Of each verdict.", buckets=tenths, **own)
        for decision in ("accept", "abstain", "none"):
            self._decisions.labels(decision)

    def count(self, result: Mapping[str, Any]) -> None:
        """Count a verdict, or the fault in its place."""
        if "kind" in result:
            self._faults.labels(result["kind"]).inc()
            return
        self._decisions.labels(result["decision"] or "none").inc()
        self._expected.inc(result["coverage"] or 0)
        self._out_of_scope.inc(not result["calibrated"])
        self._confidence.observe(result["confidence"])
