"""The shipped sentence checkers, on the answers that a checker most needs to get right."""

import json

import pytest
from flowtrust import Assessor

pytestmark = pytest.mark.real

MUSEUM = "The museum opens at nine. A single ticket costs 14 euros. Children under six go free."
PORTS = "| service | port |\n|---|---|\n| web | 8000 |\n| admin | 9090 |"
TIMEOUTS = "The default timeout is 5 seconds. For websockets the timeout is 60 seconds."
DAM = [
    "The Vell dam was finished in 1962. It was designed by the engineer Ilse Korda.",
    "The reservoir behind the dam supplies three towns. In summer it is open to sailing boats.",
]
TRUE = (
    "The Vell dam was completed in 1962. The engineer Ilse Korda designed it. "
    "Its reservoir supplies three towns."
)


@pytest.fixture(scope="module", params=["135M", "360M"])
def size(request):
    return request.param


@pytest.fixture
def missed_by(size, request):
    """Marks a test as one that a reader is known to fail. The results page says so too."""

    def mark(reader, reason):
        request.applymarker(pytest.mark.xfail(size == reader, reason=reason, strict=True))

    return mark


@pytest.fixture(scope="module")
def check(size):
    assessor = Assessor.from_pretrained(f"HuggingFaceTB/SmolLM2-{size}-Instruct")
    # The lowest risk at which every form of answer has a threshold, so that abstaining is a choice.
    return lambda *row, **more: assessor.assess(*row, **{"max_risk": 0.3, "brief": True} | more)


def test_a_wrong_number_is_shown_beside_the_passages_own(check):
    right, wrong = (check("How much is a ticket?", MUSEUM, one) for one in ("14 euros", "41 euros"))
    assert (right.decision, wrong.decision) == ("accept", "abstain")
    [sentence] = wrong.sentences
    assert sentence.state == "contradicted"
    assert [one.text for one in sentence.doubtful] == ["41"]
    assert sentence.evidence[0].text == "14 euros"


def test_the_wrong_row_of_a_table_is_not_accepted(check):
    right, wrong = (check("What is the admin port?", PORTS, one) for one in ("9090", "8000"))
    assert wrong.decision == "abstain"
    assert right.confidence > 0.5 > wrong.confidence


def test_several_sentences_about_a_table_are_outside_the_scope(check):
    one, several = (
        check(None, PORTS, "The admin service listens on port 9090." + more)
        for more in ("", " The web service listens on port 8000.")
    )
    assert (one.calibrated, several.calibrated, several.decision) == (True, False, "abstain")
    assert "whose passages are tables, JSON or settings" in several.caveats[0]


@pytest.mark.parametrize(
    "row",
    [("How much is a ticket?", MUSEUM, "14 euros"), ("What is the admin port?", PORTS, "9090")],
)
def test_a_right_short_answer_is_accepted_at_a_risk_of_a_fifth(check, row, missed_by):
    missed_by("135M", "It can't certify that risk for a short answer.")
    assert check(*row, max_risk=0.2).decision == "accept"


def test_a_negation_is_a_contradiction(check):
    verdict = check("What is the timeout?", TIMEOUTS, "The default timeout is not 5 seconds.")
    assert verdict.sentences[0].state == "contradicted"


def test_of_three_sentences_the_false_one_alone_is_marked(check):
    question = "What is known of the Vell dam?"
    true, false = (
        check(question, DAM, one, max_risk=0.2)
        for one in (TRUE, TRUE.replace("Ilse Korda", "Jan Roos"))
    )
    assert (true.decision, false.decision) == ("accept", "abstain")
    assert [one.state == "supported" for one in false.sentences] == [True, False, True]


def test_a_short_sentence_after_the_first_need_not_answer_the_question(check):
    answer = "A single ticket costs 14 euros. Children under six go free. It opens at nine."
    assert {one.state for one in check("How much is a ticket?", MUSEUM, answer).sentences} == {
        "supported"
    }


@pytest.mark.parametrize(
    "row",
    [
        ("What is the capital of Norway?", "We spent a rainy week in Oslo last June.", "Oslo"),
        ("Boiling point of ethanol", "Boiling point of ethanol", "Jan Roos"),
        ("When was the Vell dam finished?", MUSEUM, "1962"),
    ],
)
def test_a_word_that_is_merely_mentioned_is_not_accepted(check, row):
    assert check(*row).decision == "abstain"


def test_a_refusal_is_right_only_where_the_passages_lack_the_answer(check):
    lacking, holding = (
        check("When was the Vell dam finished?", passages, "The documents don't say.")
        for passages in (MUSEUM, DAM)
    )
    assert lacking.confidence > 0.7
    assert holding.confidence < 0.3


@pytest.fixture(scope="module")
def follow_ups(check):
    history = [
        {"role": "user", "content": "What is the default timeout?"},
        {"role": "assistant", "content": "5 seconds."},
    ]
    answers = "60 seconds", "5 seconds"
    return [check("And for websockets?", TIMEOUTS, one, history=history) for one in answers]


def test_a_follow_up_is_read_with_its_history(follow_ups):
    right, wrong = follow_ups
    assert right.confidence > max(0.5, wrong.confidence)
    assert wrong.decision == "abstain"


def test_the_last_turns_answer_is_marked_if_it_is_given_to_a_follow_up(follow_ups, missed_by):
    missed_by("360M", "It gives that answer a little over a half.")
    assert follow_ups[1].confidence < 0.5


def test_an_answer_that_another_passage_disputes_is_not_accepted(check):
    passages = [DAM[0], "The Vell dam was finished in 1975."]
    verdict = check("When was the Vell dam finished?", passages, "1962", brief=False)
    assert (verdict.decision, verdict.support) == ("abstain", "several")
    assert "1975" in verdict.sentences[0].disputed_by.text


def test_a_sentence_drawn_from_two_cited_passages_can_be_written_as_json(check):
    passages = ["Ilse Korda designed the Vell dam.", "Its reservoir supplies three towns."]
    answer = "Ilse Korda designed the Vell dam, whose reservoir supplies three towns [1][2]."
    [sentence] = json.loads(json.dumps(check(None, passages, answer).to_dict()))["sentences"]
    assert [one["supports"] for one in sentence["citations"]] == [True, True]


def test_a_summary_needs_no_question_and_its_citations_are_checked(check):
    verdict = check(None, DAM, "The dam was finished in 1962 [1]. Ilse Korda designed the dam [2].")
    marks = [sentence.citations[0] for sentence in verdict.sentences]
    assert [(one.passage, one.supports) for one in marks] == [(0, True), (1, False)]
