"""What the controls do, with no server."""

import asyncio
from pathlib import Path

import gradio as gr
import pytest
from calibrate import auroc
from demo import plots
from demo.cuts import Cuts
from demo.service import DEFAULT_RISK, RISKS, Service, from_form
from demo.workbench import Workbench
from flowtrust import Evidence, Example, FlowtrustError
from flowtrust.confidence.settings import resolve

pytestmark = pytest.mark.filterwarnings("ignore::flowtrust.CalibrationWarning")
FORM = "Who founded Normandy?", "Rollo founded Normandy in 911.\n\nParis is in France.", ""


@pytest.fixture
def bench():
    async def build():  # outside an event loop, Gradio makes one and never closes it
        with gr.Blocks(analytics_enabled=False) as page:
            return Workbench(Service(), page)

    return asyncio.run(build())


def test_a_visitor_who_comes_early_sees_progress_and_then_a_verdict(bench, options):
    updates = bench.check(*FORM)
    assert "Loading the models" in next(updates)[bench.status]
    bench.service.load(**options)
    assert "Answering" in next(updates)[bench.status]
    last = next(updates)
    assert last[bench.status] == ""
    assert all(f'data-risk="{risk}"' in last[bench.result] for risk in RISKS)


def test_removals_add_up_and_can_be_undone(bench, options):
    def after(updates):
        return [*updates][-1][bench.shown]

    bench.service.load(**options)
    whole = after(bench.check(FORM[0], FORM[1] * 4, ""))
    once = after(bench.remove_evidence(whole))
    twice = after(bench.remove_evidence(once))
    removed = whole.verdict.evidence[0].text + once.verdict.evidence[0].text
    assert len(twice.cuts.removed) == len(removed)
    assert bench.restore_evidence(twice)[bench.shown] is whole


def test_a_second_cut_is_placed_in_the_original_passage():
    cuts = Cuts(Example("Who?", ("one two three",))).without(Evidence(0, 0, 4, "one ", 1))
    cuts = cuts.without(Evidence(0, 4, 9, "three", 1))
    assert [*cuts.pieces(0)] == [("one ", True), ("two ", False), ("three", True)]
    assert cuts.example.passages == ("two ",)
    with pytest.raises(FlowtrustError, match="Nothing would be left"):
        cuts.without(Evidence(0, 0, 3, "two", 1))


def test_passages_past_the_models_window_get_the_pages_own_words(bench, options):
    bench.service.load(**options)
    status = [*bench.check("Who?", "鱻" * 7500, "")][-1][bench.status]
    assert "Shorten them" in status
    assert "token" not in status


def test_models_that_fail_to_load_leave_a_sentence(bench, tmp_path):
    with pytest.raises(FlowtrustError, match="no calibrator"):
        bench.service.load(None, calibrator=tmp_path)
    assert "The models did not load" in [*bench.check(*FORM)][-1][bench.status]


def test_answers_are_still_checked_if_the_generator_fails(bench, options, monkeypatch, caplog):
    def unreachable(*_):
        raise FlowtrustError("Can't load the model.", kind="model")

    monkeypatch.setattr("flowtrust.models.loading.load_generator", unreachable)
    bench.service.load(**options)
    assert "Can't load the model. Pasted answers are still checked." in caplog.text
    assert [*bench.check(*FORM[:2], "Rollo did.")][-1][bench.status] == ""
    assert "did not load" in [*bench.check(*FORM)][-1][bench.status]


def test_an_unexpected_fault_goes_to_the_terminal_and_not_to_the_page(bench, monkeypatch, caplog):
    monkeypatch.setattr(bench.service, "assessor", lambda _: 1 / 0)
    status = [*bench.check(*FORM)][-1][bench.status]
    assert "terminal has the details" in status
    assert "division" not in status
    assert "ZeroDivisionError" in caplog.text


def test_blank_lines_separate_passages_and_a_blank_answer_is_none():
    assert from_form(" Who? ", "A.\r\nB.\r\n \r\n\nC.\n", " ") == Example("Who?", ("A.\nB.", "C."))


def test_the_default_calibrator_accepts_something_at_the_default_risk():
    assert resolve()[0].guarantee(DEFAULT_RISK / 100).threshold is not None


def test_the_tables_figures_are_the_manuals():
    manual = (Path(__file__).parents[3] / "docs" / "results.md").read_text("utf-8")
    tables = plots.read_tables()
    assert len({table["title"] for table in tables}) == 3
    for table in tables:
        assert all(area in manual for _, area, _ in table["lines"])
        assert table["lines"][0][2] in manual


def test_the_plots_name_every_method_with_its_own_figure():
    scores, correct = plots.read_scores()
    roc, reliability, _ = (plot.svg.decode() for plot in plots.draw(scores, correct))
    for name, score in scores.items():
        assert f"{name} (AUROC {auroc(score, correct).value:.3f})" in roc
    assert reliability.count("(ECE ") == 3
