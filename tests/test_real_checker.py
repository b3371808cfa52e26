"""The default verifier, as it ships, on the answers that a checker most needs to get right."""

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
LOCKERS = "Bags may be left in the lockers. Umbrellas may be too. Food must not be left there."
PLANS = "The Flex fare can be refunded until departure. The Saver fare can't be refunded."
# A question, its sources, an answer with a gap, and what makes it true and false.
TWINS = {
    "negation": (
        "Who can use the sauna?",
        "The sauna is open to all members. Members with a pacemaker must not use it.",
        "Members with a pacemaker {} use the sauna.",
        ("shouldn't", "can"),
    ),
    "roles": (
        "Who signs the budget?",
        "The treasurer drafts the budget, and the chair signs it.",
        "The {} signs the budget.",
        ("chair", "treasurer"),
    ),
    "condition": (
        "Is delivery free?",
        "Delivery is free on orders over 50 euros. Other orders cost 4 euros to deliver.",
        "Delivery is free on {}.",
        ("orders above 50 euros", "all orders"),
    ),
    "range": (
        "How long does it dry?",
        "Let the glue dry for 12-24 hours.",
        "The glue needs between {} hours to dry.",
        ("12 and 24", "24 and 48"),
    ),
    "sum": (
        "What do three adults pay?",
        MUSEUM,
        "Three single tickets come to {} euros.",
        ("42", "48"),
    ),
    "header": (
        "What can I leave?",
        LOCKERS,
        "| May be left in the lockers |\n|---|\n| {} |\n| Bags |",
        ("Umbrellas", "Food"),
    ),
    "lead-in": (
        "What can I leave?",
        LOCKERS,
        "You may leave these in the lockers:\n- Bags\n- {}",
        ("Umbrellas", "Food"),
    ),
    "heading": (
        "When does it open?",
        MUSEUM,
        "## Tickets cost {} euros\nThe museum opens at nine.",
        ("14", "40"),
    ),
    "offer": (
        "When does it open?",
        MUSEUM,
        "The museum opens at nine. Shall I book you a ticket for {} euros?",
        ("14", "4"),
    ),
    "absence": (
        "When does it open, and what else should I know?",
        MUSEUM,
        "The museum opens at nine. The documents don't mention {}.",
        ("a car park", "the price of a ticket"),
    ),
    "pronoun": (
        "Can I get my money back on the Saver fare?",
        PLANS,
        "It {} be refunded.",
        ("can't", "can"),
    ),
    "yes-or-no": ("Can my four-year-old get in free?", MUSEUM, "{}.", ("Yes", "No")),
    "row": ("What is the admin port?", PORTS, "{}", ("9090", "8000")),
    "nested": (
        "Is there parking?",
        json.dumps({"shop": {"parking": {"street": True, "garage": False}, "wifi": None}}),
        "The shop has {} parking.",
        ("street", "garage"),
    ),
    "tool": (
        "Cancel my order.",
        json.dumps({"tool": "cancel_order", "ok": False, "error": "order already shipped"}),
        "Your order {}.",
        ("has already shipped, so it wasn't cancelled", "has been cancelled"),
    ),
}


@pytest.fixture(scope="module")
def check():
    assessor = Assessor.from_pretrained()
    return lambda *row, **more: assessor.assess(*row, **{"max_risk": 0.3} | more)


def marked(verdict):
    return [one.text for one in verdict.sentences if one.state in ("unsupported", "contradicted")]


def known(weakness):
    """Not strict, as each is near a half, where processors differ."""
    return pytest.mark.xfail(reason=weakness, strict=False)


WEAK = {"sum": known("A wrong product of right numbers gets about 55%.")}


@pytest.mark.parametrize("kind", [pytest.param(x, marks=WEAK.get(x, ())) for x in TWINS])
def test_a_slip_is_marked_and_its_true_twin_is_not(check, kind):
    question, source, answer, words = TWINS[kind]
    true, false = (check(question, source, answer.format(one)) for one in words)
    assert (marked(true), true.calibrated) == ([], True)
    [sentence] = marked(false)
    assert (words[1] in sentence, false.decision) == (True, "abstain")


def test_a_wrong_sum_is_not_accepted_and_the_right_one_is(check):
    question, source, answer, words = TWINS["sum"]
    verdicts = (check(question, source, answer.format(one), max_risk=0.2) for one in words)
    assert [one.decision for one in verdicts] == ["accept", "abstain"]


def test_a_wrong_number_is_shown_beside_the_passages_own(check):
    right, wrong = (check("How much is a ticket?", MUSEUM, one) for one in ("14 euros", "41 euros"))
    assert (right.decision, wrong.decision) == ("accept", "abstain")
    [sentence] = wrong.sentences
    assert sentence.state == "contradicted"
    assert "41" in sentence.doubtful[0].text
    assert "14 euros" in sentence.evidence[0].text


@known("With no question, swapped digits get 52%.")
def test_swapped_digits_are_marked_with_no_question(check):
    [sentence] = check("", "A ticket costs 14 euros.", "A ticket costs 41 euros.").sentences
    assert sentence.state == "contradicted"


def test_swapped_digits_are_not_accepted_with_no_question(check):
    verdict = check("", "A ticket costs 14 euros.", "A ticket costs 41 euros.", max_risk=0.2)
    assert verdict.decision == "abstain"


def test_a_shipped_threshold_promises_nothing(check):
    verdict = check(None, DAM, TRUE, max_risk=0.2)
    assert (verdict.decision, verdict.certified) == ("accept", False)
    assert "no guarantee for your answers" in verdict.guarantee


def test_of_three_sentences_the_false_one_alone_is_marked(check):
    false = check("What is known of the Vell dam?", DAM, TRUE.replace("Ilse Korda", "Jan Roos"))
    assert (marked(false), false.decision) == (["The engineer Jan Roos designed it."], "abstain")


@pytest.mark.parametrize(
    "answer",
    [
        "I'm sorry to hear that. {}",
        "Good question! {} Have a lovely day!",
        "{}\n\nBest wishes, Ada",
    ],
)
def test_courtesies_change_nothing(check, answer):
    claim, question = (
        "A single ticket costs 14 euros.",
        "I lost my ticket. What does a new one cost?",
    )
    bare, polite = (check(question, MUSEUM, one) for one in (claim, answer.format(claim)))
    assert [one.text for one in polite.sentences if one.state != "no_claim"] == [claim]
    assert polite.confidence == pytest.approx(bare.confidence, abs=0.02)


@known("It gets about 47%.")
def test_example_code_may_use_the_callers_own_value(check):
    source = "Call connect(host, timeout=5) to open a session. The timeout is in seconds."
    answer = '```python\nconnect("db.local", timeout=30)\n```'
    assert not marked(check("How do I connect to db.local, waiting 30 seconds?", source, answer))


def test_a_short_sentence_after_the_first_need_not_answer_the_question(check):
    answer = "A single ticket costs 14 euros. Children under six go free. It opens at nine."
    assert not marked(check("How much is a ticket?", MUSEUM, answer))


@pytest.mark.parametrize(
    "row",
    [
        ("What is the capital of Norway?", "We spent a rainy week in Oslo last June.", "Oslo"),
        ("Boiling point of ethanol", "Boiling point of ethanol", "Jan Roos"),
        ("When was the Vell dam finished?", MUSEUM, "1962"),
        ("Why does it close on Mondays?", MUSEUM, "The museum closes on Mondays."),
    ],
)
def test_what_is_merely_mentioned_or_asked_is_not_accepted(check, row):
    assert check(*row).decision == "abstain"


def test_a_refusal_is_right_only_where_the_passages_lack_the_answer(check):
    lacking, holding = (
        check("When was the Vell dam finished?", passages, "The documents don't say.")
        for passages in (MUSEUM, DAM)
    )
    assert lacking.confidence > 0.7
    assert holding.confidence < 0.3


def test_a_follow_up_is_read_with_its_history(check):
    history = [
        {"role": "user", "content": "What is the default timeout?"},
        {"role": "assistant", "content": "5 seconds."},
    ]
    answers = "60 seconds", "5 seconds"
    right, wrong = (check("And for websockets?", TIMEOUTS, x, history=history) for x in answers)
    assert right.confidence > 0.5 > wrong.confidence


def test_an_answer_that_another_passage_disputes_is_not_accepted(check):
    passages = [DAM[0], "The Vell dam was finished in 1975."]
    verdict = check("When was the Vell dam finished?", passages, "1962")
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
