"""What the controls do, with no server."""

import asyncio
import json
from pathlib import Path

import gradio as gr
import pytest
from calibrate import auroc
from demo import figures, plots
from demo.cuts import Cuts
from demo.service import DEFAULT_RISK, MAX_CHARACTERS, OWN_ANSWER_CONTEXT, RISKS, Service, from_form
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


def check(bench, *form):
    return bench.respond(None, json.dumps({"id": 1, "action": "check", "form": form}))


def after(bench, shown, action, sentence=None):
    request = json.dumps({"id": 2, "action": action, "sentence": sentence})
    return [*bench.respond(shown, request)][-1]


def test_a_visitor_who_comes_early_sees_progress_and_then_a_verdict(bench, options):
    updates = check(bench, *FORM)
    assert "Loading the models" in next(updates)[bench.status]
    bench.service.load(**options)
    assert "Answering" in next(updates)[bench.status]
    last = next(updates)
    assert last[bench.status] == ""
    assert all(f'data-risk="{risk}"' in last[bench.result] for risk in RISKS)


def test_removals_add_up_and_can_be_undone(bench, options):
    bench.service.load(**options)
    whole = [*check(bench, FORM[0], FORM[1] * 4, "")][-1][bench.shown]
    once = after(bench, whole, "remove")[bench.shown]
    twice = after(bench, once, "remove")[bench.shown]
    removed = whole.verdict.evidence[0].text + once.verdict.evidence[0].text
    assert len(twice.cuts.removed) == len(removed)
    assert after(bench, twice, "restore")[bench.shown] == whole
    assert "no longer has this result" in after(bench, None, "restore")[bench.status]


def test_a_sentence_of_long_passages_is_followed_in_those_that_fit(bench, options, monkeypatch):
    monkeypatch.setattr("flowtrust.tracing.focus._ROOM", 100)
    bench.service.load(**options)
    source, filler = "The mill was built by Rollo.", "Sheep graze by the lane in spring. " * 80
    shown = [*check(bench, "", f"{filler}\n\n{source}", source)][-1][bench.shown]
    followed = after(bench, shown, "follow", 0)
    assert followed[bench.shown].verdict.view.prompt.example.passages == ("", source)
    assert "other passages that fit" in followed[bench.result]

    shown = [*check(bench, "", filler + source, source)][-1][bench.shown]
    assert "too long to follow" in after(bench, shown, "follow", 0)[bench.status]


def test_a_second_cut_is_placed_in_the_original_passage():
    cuts = Cuts(Example("Who?", ("one two three",))).without(Evidence(0, 0, 4, "one ", 1))
    cuts = cuts.without(Evidence(0, 4, 9, "three", 1))
    assert [*cuts.pieces(0)] == [("one ", True), ("two ", False), ("three", True)]
    assert cuts.marks(0) == [(0, 4, 0), (8, 13, 0)]
    assert cuts.example.passages == ("two ",)
    with pytest.raises(FlowtrustError, match="Nothing would be left"):
        cuts.without(Evidence(0, 0, 3, "two", 1))


def test_passages_past_the_models_window_get_the_pages_own_words(bench, options):
    bench.service.load(**options)
    status = [*check(bench, "Who?", "鱻" * 7500, "")][-1][bench.status]
    assert "Shorten them" in status
    assert "token" not in status


def test_models_that_fail_to_load_leave_a_sentence(bench, tmp_path):
    with pytest.raises(FlowtrustError, match="no calibrator"):
        bench.service.load(None, calibrator=tmp_path)
    assert "The models did not load" in [*check(bench, *FORM)][-1][bench.status]


def test_answers_are_still_checked_if_the_generator_fails(bench, options, monkeypatch, caplog):
    def unreachable(*_):
        raise FlowtrustError("Can't load the model.", kind="model")

    monkeypatch.setattr("flowtrust.models.loading.load_generator", unreachable)
    bench.service.load(**options)
    assert "Can't load the model. Pasted answers are still checked." in caplog.text
    assert [*check(bench, *FORM[:2], "Rollo did.")][-1][bench.status] == ""
    assert "did not load" in [*check(bench, *FORM)][-1][bench.status]


def test_an_unexpected_fault_goes_to_the_terminal_and_not_to_the_page(bench, monkeypatch, caplog):
    monkeypatch.setattr(bench.service, "assessor", lambda generator: 1 / 0)
    status = [*check(bench, *FORM)][-1][bench.status]
    assert "terminal has the details" in status
    assert "division" not in status
    assert "ZeroDivisionError" in caplog.text


def test_blank_lines_separate_passages_and_a_blank_answer_is_none():
    assert from_form(" Who? ", "A.\r\nB.\r\n \r\n\nC.\n", " ") == Example("Who?", ("A.\nB.", "C."))


def test_the_defaults_can_accept_all_that_the_form_invites():
    calibrator = resolve()[0]
    assert calibrator.guarantee(DEFAULT_RISK / 100).threshold is not None
    assert calibrator.scope.longest_context["own"] >= OWN_ANSWER_CONTEXT
    limits = calibrator.checker.scope.longest_context.values()
    assert all(limit >= MAX_CHARACTERS["context"] for limit in limits)


def test_the_tables_figures_are_the_manuals():
    pages = (Path(__file__).parents[3] / "docs" / "tables").glob("*.md")
    manual = "".join(page.read_text("utf-8") for page in pages)
    published = figures.published()
    areas = [line[1] for line in published["own"]["lines"]]
    areas += [line[4] for one in published["verifiers"] for line in one["sets"]]
    assert [area for area in areas if area not in manual] == []


@pytest.mark.parametrize(
    ("verifier", "checker", "found"),
    [
        ("large", "a1", True),
        ("auto", "a1", True),
        ("large", "b2", False),
        ("/mine", "a1", False),
        (None, None, False),
    ],
)
def test_figures_are_only_for_the_verifier_and_checker_that_were_measured(verifier, checker, found):
    published = {"verifiers": [{"name": "large", "id": "a1"}]}
    assert bool(figures.of_verifier(published, {"verifier": verifier, "checker": checker})) == found


def test_the_plots_name_every_method_with_its_own_figure():
    scores, correct = plots.read_scores()
    roc, reliability, _ = (plot.svg.decode() for plot in plots.draw(scores, correct))
    for name, score in scores.items():
        assert f"{name} (AUROC {auroc(score, correct).value:.3f})" in roc
    assert reliability.count("(ECE ") == 3
