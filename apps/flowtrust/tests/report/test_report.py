import json
import pickle
import re
from dataclasses import asdict, fields, replace
from html.parser import HTMLParser

import numpy as np
import pytest
from calibrate import Guarantee
from emergence import auto_emergence
from flowtrust import Rival, Verdict
from flowtrust.report.advice import advice_of
from flowtrust.report.graph import graph_of
from flowtrust.report.shading import Shading
from flowtrust.tracing import flow
from flowtrust.tracing.edges import heaviest_edges

QUESTION = "Who founded Normandy?"
PASSAGES = ["Rollo founded Normandy in 911. It has a mill.", "Paris is in France."]
MARKUP = '<img src=x onerror="f()"></style><script>f()</script> &lt; {{ 7 * 7 }}'


class Parsed(HTMLParser):
    """A page's tags, attribute names, and text outside its styles."""

    def __init__(self, html):
        super().__init__()
        self.tags, self.attributes, self.text = [], set(), ""
        self.feed(re.sub(r"<style>.*?</style>", "", html, flags=re.S))

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.attributes |= {name for name, _ in attributes}

    def handle_data(self, data):
        self.text += data


def traced(verdict):
    """A supplied answer's first sentence."""
    return verdict.following(verdict.sentences[0]) if verdict.follow else verdict


def shading_of(verdict):
    view = verdict.view or traced(verdict).view
    return Shading(view.prompt.example.answer or verdict.answer, view)


def joined(pieces):
    return "".join(piece.text for piece in pieces)


def test_the_heaviest_edges_are_those_that_dense_products_give():
    layers, tokens = 5, 30
    matrices = np.tril(np.random.default_rng(0).random((layers, tokens, tokens)) ** 8)
    principal = auto_emergence(matrices / matrices.sum(2, keepdims=True)).flow
    dense = np.zeros_like(matrices)
    dense[principal.layer, principal.target, principal.source] = principal.weight
    carried, share = np.zeros_like(dense), np.eye(tokens)[-1]
    for layer in reversed(range(layers)):
        carried[layer], share = np.tril(share[:, None] * dense[layer], -1), share @ dense[layer]

    edges = heaviest_edges(principal, layers, tokens - 1)
    assert 0 < len(edges.carried) < np.count_nonzero(carried)
    assert edges.carried == pytest.approx(carried[edges.layer, edges.target, edges.source])
    assert edges.carried == pytest.approx(np.sort(carried, None)[::-1][: len(edges.carried)])


def test_the_view_adds_nothing_to_a_verdicts_data(assessor):
    verdict = assessor.assess(QUESTION, PASSAGES)
    bare = replace(verdict, view=None)
    assert verdict.view is not None
    assert bare.view is None
    assert (verdict, repr(verdict), verdict.to_dict()) == (bare, repr(bare), asdict(bare))
    assert [*verdict.to_dict()] == [field.name for field in fields(Verdict)]


def test_a_long_prompt_keeps_a_small_view_and_a_graph_of_few_columns(assessor):
    verdict = assessor.assess(QUESTION, "Rollo founded Normandy in 911. " * 100, "Rollo")
    verdict = traced(verdict)
    tokens = len(verdict.view.prompt.tokens)
    assert tokens > 600
    assert len(pickle.dumps(verdict)) < 4 * tokens**2 / 20  # a twentieth of one layer's matrix
    graph = graph_of(shading_of(verdict), 12)
    assert 2 <= len(graph.columns) <= 12
    assert all(0 <= line.source.x < line.target.x <= 1 for line in graph.lines)
    assert graph.columns[-1].part == "answer"


def test_a_prompt_past_the_limit_has_every_view_but_the_graph(assessor, monkeypatch):
    monkeypatch.setattr(flow, "MOST_DRAWN_TOKENS", 10)
    page = Parsed(assessor.assess(QUESTION, PASSAGES).to_html())
    assert "svg" not in page.tags
    assert "No graph is drawn" in page.text
    assert "What the model used" in page.text


def test_markup_stays_text_and_nothing_is_fetched(assessor):
    [verdict] = assessor.assess_at((f"Q{MARKUP}", [f"C{MARKUP}", "Rollo."], f"A{MARKUP}"), [0.4])
    rivals = (Rival(f"R{MARKUP}", 0.2, 1, True),)
    rivalled = replace(traced(verdict), support="several", rivals=rivals)
    html = rivalled.to_html()
    page = Parsed(html)
    assert all(f"{field}{MARKUP}" in page.text for field in "QCAR")
    assert not {"img", "script", "link", "iframe"} & set(page.tags)
    assert not {"src", "href", "onerror"} & page.attributes
    assert not re.search(r"https?:|url\(|@import", html)
    assert rivalled._repr_html_() in html


@pytest.mark.parametrize("answer", [None, "", " ", "?!", "鱻在東京🙂", ' "Rollo" did.\nIn 911.'])
@pytest.mark.parametrize("context", [["Rollo"], ["?"], ["", "東京は日本の首都です。", "عام 1987."]])
def test_odd_text_is_drawn_whole(assessor, answer, context):
    verdict = assessor.assess(QUESTION, context, answer)
    assert not re.search(r"\b(nan|inf)\b", verdict.to_html())
    if answer is not None and not verdict.sentences:
        return
    shading = shading_of(verdict)
    assert joined(shading.answer) == (verdict.sentences[0].text if answer else verdict.answer)
    assert [(row.passage, joined(row.pieces)) for row in shading.stretches()] == [
        (at, text) for at, text in enumerate(context) if text
    ]
    assert shading.parts.sum(np.ones(len(shading.view.reads))).all()  # no word lacks a token


def test_each_word_of_the_answer_has_its_own_tokens_sources(assessor):
    view = assessor.assess(QUESTION, PASSAGES).view
    reads = np.zeros((4, view.reads.shape[1]))
    reads[[0, 1, 2, 3], [0, 0, 3, 4]] = 1, 1, 1, 3
    spans = np.array([[0, 3], [3, 5], [5, 6], [6, 9]])  # "Rol", "lo", " ", "911"
    shading = Shading("Rollo 911", replace(view, reads=reads, answer_spans=spans))
    assert shading.sources(0)[0] == ("Rollo", 1)
    assert shading.sources(1)[:2] == [("911", 0.75), ("in", 0.25)]
    assert dict(shading.use_of(0)).keys() == {"all", "w0"}


def test_sentences_where_use_and_relevance_differ_are_marked(assessor):
    view = traced(assessor.assess(QUESTION, PASSAGES, "Rollo")).view
    first, last = np.eye(view.reads.shape[1])[[0, -1]]

    def marks(read, relevant):
        relevance = replace(view.relevance, values=relevant)
        changed = replace(view, reads=np.tile(read, (len(view.reads), 1)), relevance=relevance)
        return [row.mostly for row in Shading("Rollo", changed).stretches()]

    assert marks(last, first) == ["relevant", None, "used"]
    assert marks(first, first) == [None, None, None]


def test_a_verdict_without_a_view_shows_what_it_has():
    verdict = Verdict("Rollo", 0.999, False, (), {}, "none", decision="abstain", votes=(0.2, 0.7))
    text = Parsed(verdict.to_html()).text
    for part in ("Rollo", ">99%", "Don't rely", "no answer", "Not calibrated", "the 2 layers"):
        assert part in text


def at_risk(percent, threshold, confidence=0.6, **fields):
    grounds = Guarantee(threshold, percent / 100, 0.9, 0.5, 100, 10)
    decision = "accept" if grounds.accepts(confidence) else "abstain"
    return Verdict("A", confidence, True, (), {}, decision=decision, grounds=grounds, **fields)


@pytest.mark.parametrize("support", ["one", "none", "several"])
@pytest.mark.parametrize("threshold", [None, 0.1, 0.9])
@pytest.mark.parametrize("confidence", [0.3, 0.6, 0.95])
def test_the_advice_is_the_decision_and_no_large_number_argues(support, threshold, confidence):
    verdict = at_risk(50, threshold, confidence, support=support)
    html, accepted = verdict.to_html(), verdict.decision == "accept"
    text = Parsed(html).text
    assert ("Accept this" in text, "Don't rely" in text) == (accepted, not accepted)
    assert ('ft-confidence"' in html) == (accepted == (confidence > 0.5))


@pytest.mark.parametrize("certified", [False, True])
def test_only_a_certified_threshold_promises_a_risk(certified):
    text = Parsed(at_risk(20, 0.5, certified=certified, guarantee="Its terms.").to_html()).text
    assert ("at most 20%" in text, "The guarantee" in text) == (certified, certified)
    assert ("no promise" in text, "What was measured" in text) == (not certified, not certified)


def test_advice_names_the_risk_that_accepts():
    by_risk = {10: at_risk(10, None), 20: at_risk(20, 0.9), 30: at_risk(30, 0.5)}
    lowest, under, over = (advice_of(one, by_risk) for one in by_risk.values())
    assert (lowest.use, under.use, over.use) == (False, False, True)
    assert lowest.reason.endswith("as low as 10%. It is accepted from a risk of 30%.")
    assert under.reason.startswith("It is not sure enough for a risk of 20%.")


def test_a_supplied_answers_graph_is_of_its_weakest_sentence_or_the_one_asked_for(checker):
    verdict = checker.assess(None, PASSAGES, "It has a mill. " * 20 + "Emma founded it.")
    assert verdict.view is None
    assert "reads this sentence" in verdict.to_html()
    assert '<input type="radio" name="word" value="0">Emma<' in verdict.to_html()
    second = verdict.following(verdict.sentences[1])
    assert (second.view.start, second.view.prompt.example.answer) == (15, "It has a mill.")
    assert len(second.view.edges) == len(second.view.reads)
    assert 'value="1" checked' in second.to_html()


def test_a_long_context_is_folded_around_the_words_that_were_used(assessor):
    context = "Paris is in France. " * 30 + "Rollo came. " + "It has a mill. " * 30
    view = traced(assessor.assess(QUESTION, context, "Rollo")).view
    only = np.array([context[a:b] == "Rollo" for a, b in view.relevance.spans], float)
    reads, relevance = np.tile(only, (len(view.reads), 1)), replace(view.relevance, values=only)
    shading = Shading("Rollo", replace(view, reads=reads, relevance=relevance))
    runs = [run for row in shading.stretches() for run in shading.folded(row)]
    assert [joined(pieces) for far, pieces in runs if not far] == ["Rollo came."]
    assert sum(len(joined(pieces)) for _, pieces in runs) > len(context) - 4


def test_verdicts_at_several_risks_are_those_of_single_calls(checker):
    row, risks = (QUESTION, PASSAGES, "Rollo"), [0.1, 0.6]
    for risk, verdict in zip(risks, checker.assess_at(row, risks, brief=True), strict=True):
        alone = checker.assess(*row, max_risk=risk, brief=True)
        assert (verdict.decision, verdict.guarantee) == (alone.decision, alone.guarantee)
        assert verdict.confidence == pytest.approx(alone.confidence, abs=1e-3)


def test_every_word_has_a_line_in_the_graph_or_a_reason_for_none(assessor, monkeypatch):
    monkeypatch.setattr(flow, "MOST_DRAWN_TARGETS", 16)
    shading = shading_of(assessor.assess(QUESTION, PASSAGES, "Rollo founded it in 911, " * 5))
    graph, words = graph_of(shading, 12), len(shading.used) - 1
    drawn = {int(name[1:]) for line in graph.lines for name, _ in line.shade if name != "all"}
    assert sorted([*drawn, *graph.undrawn]) == [*range(words)]
    assert 0 in drawn
    assert graph.undrawn[words - 1] is False


def test_ask_writes_the_report_and_prints_the_same_verdict(flowtrust, fitted, tmp_path):
    line = "ask", "--question", QUESTION, "--context", PASSAGES[0], "--calibrator", fitted.folder
    line += "--json", "--max-risk", 0.4
    done = flowtrust(*line, "--html", tmp_path / "report.html")
    assert (done.status, done.out) == (0, flowtrust(*line).out)
    page = Parsed((tmp_path / "report.html").read_text("utf-8"))
    assert QUESTION in page.text
    assert json.loads(done.out)["guarantee"] in page.text
    assert "svg" in page.tags

    for place in (tmp_path, tmp_path / "missing" / "report.html"):
        refused = flowtrust(*line, "--html", place)
        assert refused.status == 1
        assert f"Can't write the report to {place}" in refused.err
