"""A verdict as an OpenTelemetry event. Unless the user has set up a tracer, it goes nowhere."""

from opentelemetry import trace

from flowtrust.verdict import Verdict


def traced(verdict: Verdict) -> Verdict:
    """The event holds none of the verdict's text."""
    attributes: dict[str, str | float] = {
        "gen_ai.evaluation.name": "groundedness",
        "gen_ai.evaluation.score.value": verdict.confidence,
        "gen_ai.evaluation.score.label": "pass" if verdict.passes else "fail",
        "flowtrust.decision": verdict.decision or "none",
        "flowtrust.calibrated": verdict.calibrated,
    }
    with trace.get_tracer("flowtrust").start_as_current_span("flowtrust.verdict") as span:
        span.add_event("gen_ai.evaluation.result", attributes)
    return verdict
