"""`assess_chat` and `guard` give the verdicts that `assess` gives."""

import pytest
from flowtrust import Assessor
from opentelemetry import trace
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

pytestmark = pytest.mark.filterwarnings("ignore::flowtrust.CalibrationWarning")
FACT, REPLY = "Odo founded the town.", "Odo did."


@pytest.fixture(scope="module")
def assessor(tiny):
    return Assessor.from_pretrained(tiny["model"], verifier=tiny["verifier"])


def test_a_chat_is_judged_by_its_sources(assessor):
    messages = [{"role": "system", "content": FACT}, {"role": "user", "content": "Who?"}]
    verdict = assessor.assess_chat(messages, {"role": "assistant", "content": REPLY}, brief=True)
    direct = assessor.assess("Who?", FACT, REPLY, brief=True)
    assert verdict.confidence == pytest.approx(direct.confidence, abs=2e-3)
    assert assessor.assess_chat(messages[1:], REPLY, brief=True).decision == "abstain"


def test_a_guard_tells_the_writer_what_was_wrong_and_takes_the_next_answer(assessor):
    answers, told = iter(["Emma did.", REPLY]), []
    verdict = assessor.guard(lambda text: told.append(text) or next(answers), "Who?", FACT)
    assert (verdict.answer, verdict.passes, told[0]) == (REPLY, True, "")
    assert '"Emma did." is contradicted' in told[1]
    assert not assessor.guard(lambda _: REPLY, "Who?", []).passes


def test_a_tracer_gets_one_event_for_each_verdict_and_none_of_its_text(assessor, monkeypatch):
    provider, exporter = TracerProvider(), InMemorySpanExporter()
    provider.add_span_processor(SimpleSpanProcessor(exporter))
    monkeypatch.setattr(trace, "get_tracer_provider", lambda: provider)
    verdict = assessor.assess("Who?", FACT, REPLY, brief=True)
    assessor.assess_chat([{"role": "user", "content": "Who?"}], REPLY, brief=True)
    spans = exporter.get_finished_spans()
    [first], [second] = (span.events for span in spans)
    assert first.name == "gen_ai.evaluation.result"
    assert first.attributes["gen_ai.evaluation.score.value"] == verdict.confidence
    assert second.attributes["flowtrust.decision"] == "abstain"
    assert not any("Odo" in span.to_json() for span in spans)
