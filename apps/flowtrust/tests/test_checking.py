"""A supplied answer's verdict, from a tiny verifier that doubts names which its sources lack."""

import json
from dataclasses import asdict
from types import SimpleNamespace

import pytest
from flowtrust import Assessor, FlowtrustError
from hypothesis import given, settings
from hypothesis import strategies as st

QUESTION = "Who founded town 3?"
PASSAGES = ["Gunnor founded town 3. It has a mill.", "The river floods each spring."]
LONG = "Sure!\n\n1. Gunnor founded it [1].\n2. It has **no** mill.\n\nThe river floods. [2] Bye!"
PIECES = [
    "Gunnor",
    "mill",
    " ",
    ". ",
    "\n",
    "\n- ",
    "1. ",
    "**",
    "`",
    "[1]",
    "| ",
    "東京。",
    "é",
    "🙂",
]
MARKDOWN = st.lists(st.sampled_from(PIECES) | st.text(max_size=4), max_size=14).map("".join)


def flat(value):
    if isinstance(value, dict | list | tuple):
        items = value.values() if isinstance(value, dict) else value
        return [leaf for item in items for leaf in flat(item)]
    return [pytest.approx(value, abs=2e-3) if isinstance(value, float) else value]


def said(verdict):
    """All that a brief verdict promises."""
    names = "confidence", "calibrated", "evidence", "sentences", "decision", "caveats"
    return flat([verdict.to_dict()[name] for name in names])


def plain(verdict):
    return [getattr(leaf, "expected", leaf) for leaf in said(verdict)]


@settings(derandomize=True, deadline=None, max_examples=25, database=None)
@given(MARKDOWN, st.text(max_size=20), st.integers(1, 9))
def test_spans_are_slices_and_a_stream_cut_anywhere_gives_the_same(checker, answer, extra, step):
    passages = [*PASSAGES, extra]
    verdict = checker.assess(QUESTION, passages, answer, brief=True, max_risk=0.3)
    json.dumps(verdict.to_dict(), allow_nan=False)
    for sentence in verdict.sentences:
        assert verdict.confidence <= sentence.confidence + 1e-9
        assert bool(sentence.doubtful) == (sentence.state in ("unsupported", "contradicted"))
        for span in (sentence, *sentence.doubtful, *sentence.citations):
            assert span.text == answer[span.start : span.end]
        for span in sentence.evidence:
            assert span.text == passages[span.passage][span.start : span.end]
    scores = [span.score for span in verdict.evidence]
    assert scores == sorted(scores, reverse=True)
    with checker.stream(QUESTION, passages, max_risk=0.3) as stream:
        early = [
            s for at in range(0, len(answer), step) for s in stream.feed(answer[at : at + step])
        ]
        streamed = stream.finish()
    assert plain(streamed) == said(verdict)
    assert tuple(early) == streamed.sentences[: len(early)]


def test_a_stream_answers_before_the_end_and_two_do_not_mix(checker):
    one, other = checker.stream(QUESTION, PASSAGES), checker.stream("What floods?", PASSAGES[1])
    assert [sentence.text for sentence in one.feed("Gunnor founded it. It has")] == [
        "Gunnor founded it."
    ]
    other.feed("The river does. It floods")
    one.feed(" a mill.")
    whole = checker.assess(QUESTION, PASSAGES, "Gunnor founded it. It has a mill.", brief=True)
    assert plain(one.finish()) == said(whole)
    with pytest.raises(FlowtrustError, match="has ended"):
        one.feed("More.")
    with pytest.raises(FlowtrustError, match="must be text"):
        other.feed(None)


@pytest.mark.parametrize("answer", [None, "Gunnor", LONG, "I don't know.", "Hello!"])
def test_a_brief_verdict_has_the_same_confidence_decision_and_evidence(assessor, answer):
    full, brief = (
        assessor.assess(QUESTION, PASSAGES, answer, max_risk=0.3, brief=b) for b in (0, 1)
    )
    assert plain(brief) == said(full)
    assert (brief.support, brief.rivals, brief.view) == (None, (), None)
    assert full.support is not None


@pytest.mark.parametrize(
    "dressed",
    ["Gunnor [1]", "**Gunnor**", "Gunnor.", "Gunnor ", "Gunnor\r\n", "<think>Odo?</think>\nGunnor"],
)
def test_dressing_leaves_the_confidence_alone(checker, dressed):
    bare, ours = (
        checker.assess(QUESTION, PASSAGES, one, brief=True) for one in ("Gunnor", dressed)
    )
    assert ours.confidence == pytest.approx(bare.confidence, abs=1e-4)


def test_so_do_the_order_of_the_passages_a_repeat_and_line_endings(checker):
    lines = ["Gunnor founded town 3.\nIt has a mill.", PASSAGES[1]]
    moved = [lines[1], lines[0].replace("\n", "\r\n") + " ", lines[1]]
    one, other = (checker.assess(QUESTION, some, "Gunnor", brief=True) for some in (lines, moved))
    assert one.confidence == pytest.approx(other.confidence, abs=1e-4)
    assert (one.evidence[0].passage, other.evidence[0].passage) == (0, 1)


def test_the_source_is_found_among_many_passages_which_leave_it_in_scope(checker):
    filler = [f"Field {n} lies by a lane, where sheep graze." for n in range(600)]
    verdict = checker.assess(QUESTION, [*filler, "Yes, " + PASSAGES[0]], "Gunnor", max_risk=0.3)
    assert (verdict.evidence[0].passage, verdict.evidence[0].text) == (600, "Gunnor")
    assert (verdict.calibrated, verdict.decision) == (True, "accept")


def test_a_long_answer_loses_no_sentence(checker):
    answer = " ".join(f"Gunnor founded town {n} by the river." for n in range(40))
    assert len(checker.assess(QUESTION, PASSAGES, answer, brief=True).sentences) == 40


def test_documents_keep_their_ids_and_can_be_cited_by_them(checker, assessor):
    documents = [
        SimpleNamespace(page_content=PASSAGES[1], metadata={"id": 7}),
        {"text": PASSAGES[0], "id": "towns-3", "title": "Towns"},
    ]
    verdict = checker.assess(QUESTION, documents, "Gunnor [towns-3][1][9]")
    assert (verdict.evidence[0].passage_id, verdict.evidence[0].text) == ("towns-3", "Gunnor")
    marks = [(one.passage, one.supports) for one in verdict.sentences[0].citations]
    assert marks == [(1, True), (0, False), (None, False)]
    assert "The citation [9] names no passage." in verdict.caveats
    assert assessor.assess(QUESTION, documents).evidence[0].passage_id in ("7", "towns-3")


@pytest.mark.parametrize(
    ("question", "passages", "answer", "caveat"),
    [
        (None, PASSAGES, LONG, "no rows with supplied answers of several sentences"),
        (QUESTION, "Гуннор основала город.", "Gunnor", "in Russian"),
        (QUESTION, "Gunnor fue la que fundó el pueblo y los molinos.", "Gunnor", "in Spanish"),
        (QUESTION, '{"town": 3, "founder": "Gunnor"}', "Gunnor", "passages are tables, JSON"),
        (QUESTION, PASSAGES, "...", "nothing that can be checked"),
    ],
)
def test_outside_its_scope_a_verdict_says_why(checker, question, passages, answer, caveat):
    verdict = checker.assess(question, passages, answer, max_risk=0.9)
    assert (verdict.calibrated, verdict.decision) == (False, "abstain")
    assert caveat in verdict.caveats[0]
    assert verdict.guarantee.startswith("No threshold can be certified")


def test_inside_it_there_is_a_guarantee_which_a_cut_off_answer_never_gets(checker):
    right, wrong, cut = (
        checker.assess(QUESTION, PASSAGES[0], answer, max_risk=0.4)
        for answer in ("Gunnor", "Odo", "Gunnor founded town 3,")
    )
    assert (right.certified, right.caveats, right.decision) == (True, (), "accept")
    assert len(right.calibrator) == 10
    assert "50% are wrong. If it accepts fewer of yours" in right.guarantee
    assert right.coverage == wrong.coverage == cut.coverage == 0.5
    assert checker.assess(QUESTION, PASSAGES[0], "Gunnor", max_risk=0.001).coverage is None
    assert (wrong.decision, wrong.support) == ("abstain", "one")
    assert (cut.decision, cut.caveats) == ("abstain", ("The answer seems to be cut off.",))


def test_the_page_and_the_terminal_mark_each_sentence(checker, checking, flowtrust):
    answer = "Gunnor did. <b>Odo</b> & Co"
    verdict = checker.assess(QUESTION, PASSAGES, answer)
    page = verdict.to_html()
    assert page.count('class="ft-sentence ') == 2
    assert "<mark>" in page
    assert "<b>Odo" not in page
    ask = "ask", "--calibrator", checking.folder, "--context", PASSAGES[0], "--answer", "Odo"
    assert "[[Odo]]" in flowtrust(*ask, "--question", QUESTION).out
    assert json.loads(flowtrust(*ask, "--json").out)["sentences"][0]["state"]
    assert asdict(verdict)["sentences"][1]["doubtful"]


def test_adapting_keeps_the_order(flowtrust, tiny, checking, checker, labelled, tmp_path):
    rows = [json.loads(line) for line in labelled.read_text().splitlines()][:30]
    for row in rows:  # spans in place of labels
        row["unsupported"] = [] if row.pop("correct") else [{"start": 0, "end": len(row["answer"])}]
    (tmp_path / "rows.json").write_text(json.dumps(rows))
    fit = "fit", tmp_path / "rows.json", "--calibrator", checking.folder, "--adapt"
    done = flowtrust(*fit, "--out", tmp_path / "adapted")
    assert "30 rows: 15 correct, 15 wrong" in done.out, done.err
    adapted = Assessor.from_pretrained(tiny["model"], calibrator=tmp_path / "adapted")
    before, after = ([*one.assess_many(rows[:6], brief=True)] for one in (checker, adapted))
    ranks = [sorted(range(6), key=lambda at: some[at].confidence) for some in (before, after)]
    assert ranks[0] == ranks[1]
    assert before[0].confidence != after[0].confidence
    assert before[0].calibrator != after[0].calibrator
    assert after[0].calibrated  # its line began from one that was fitted on enough rows


def test_score_stores_and_writes_checked_rows(flowtrust, checking, checker, tmp_path):
    conversation = [{"type": "human", "content": QUESTION}, {"type": "ai", "content": LONG}]
    row = {"user_input": conversation, "retrieved_contexts": PASSAGES}
    (tmp_path / "rows.jsonl").write_text(json.dumps(row))
    for name in ("out.parquet", "out.jsonl"):
        score = "score", tmp_path / "rows.jsonl", "--calibrator", checking.folder, "--brief"
        assert flowtrust(*score, "--out", tmp_path / name).status == 0
    written = json.loads((tmp_path / "out.jsonl").read_text())["sentences"]
    expected = checker.assess(QUESTION, PASSAGES, LONG, brief=True).to_dict()["sentences"]
    assert [getattr(leaf, "expected", leaf) for leaf in flat(written)] == flat(expected)
