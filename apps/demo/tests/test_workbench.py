"""What the controls do, with no server."""

import asyncio

import gradio as gr
import pytest
from calibrate import auroc
from demo import plots
from demo.service import DEFAULT_RISK, Service, from_form, without
from demo.workbench import Workbench
from flowtrust import Evidence, Example, FlowtrustError
from flowtrust.confidence.settings import resolve

pytestmark = pytest.mark.filterwarnings("ignore::flowtrust.CalibrationWarning")
FORM = "Who founded Normandy?", "Rollo founded Normandy in 911.\n\nParis is in France.", ""


@pytest.fixture
def bench():
    async def build():  # outside an event loop, Gradio makes one and never closes it
        with gr.Blocks(analytics_enabled=False):
            return Workbench(Service())

    return asyncio.run(build())


def test_a_visitor_who_comes_early_sees_progress_and_then_a_verdict(bench, tiny):
    updates = bench.check(*FORM, 30)
    assert "Loading the models" in next(updates)[bench.status]
    bench.service.load(tiny["model"], tiny["reranker"], None, "cpu")
    assert "Answering" in next(updates)[bench.status]
    last = next(updates)
    assert last[bench.status] == ""
    assert last[bench.shown].verdict._repr_html_() in last[bench.result]


def test_removals_add_up_survive_a_new_risk_and_can_be_undone(bench, tiny):
    def after(updates):
        return [*updates][-1][bench.shown]

    bench.service.load(tiny["model"], tiny["reranker"], None, "cpu")
    whole = after(bench.check(FORM[0], FORM[1] * 4, "", 30))
    once = after(bench.remove_evidence(whole, 30))
    twice = after(bench.decide_again(after(bench.remove_evidence(once, 30)), 50))
    assert twice.removed == (whole.verdict.evidence[0].text, once.verdict.evidence[0].text)
    sizes = [len("".join(shown.example.passages)) for shown in (whole, twice)]
    assert sizes[0] - sizes[1] == len("".join(twice.removed))
    assert after(bench.restore_evidence(twice, 30)).example == whole.example


def test_models_that_fail_to_load_leave_a_sentence(bench, tmp_path):
    with pytest.raises(FlowtrustError, match="no calibrator"):
        bench.service.load(None, None, tmp_path, "cpu")
    assert "The models did not load" in [*bench.check(*FORM, 30)][-1][bench.status]


def test_an_unexpected_fault_goes_to_the_terminal_and_not_to_the_page(bench, monkeypatch, caplog):
    monkeypatch.setattr(bench.service, "wait", lambda: 1 / 0)
    status = [*bench.check(*FORM, 30)][-1][bench.status]
    assert "terminal has the details" in status
    assert "division" not in status
    assert "ZeroDivisionError" in caplog.text


def test_blank_lines_separate_passages_and_a_blank_answer_is_none():
    assert from_form(" Who? ", "A.\nB.\r\n \r\n\nC.\n", " ") == Example("Who?", ("A.\nB.", "C."))


def test_the_only_word_cannot_be_removed():
    with pytest.raises(FlowtrustError, match="Nothing would be left"):
        without(Example("Who?", ("Rollo",)), Evidence(0, 0, 5, "Rollo", 1))


def test_the_default_calibrator_accepts_something_at_the_default_risk():
    assert resolve()[0].guarantee(DEFAULT_RISK).threshold is not None


def test_the_plots_name_every_method_with_its_own_figure():
    scores, correct = plots.read_scores()
    roc, reliability, _ = (plot.svg.decode() for plot in plots.draw(scores, correct))
    for name, score in scores.items():
        assert f"{name} (AUROC {auroc(score, correct).value:.3f})" in roc
    assert reliability.count("(ECE ") == 2
