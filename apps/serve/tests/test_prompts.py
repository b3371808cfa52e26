"""What the proxy takes for the question and the passages."""

import pytest
from flowtrust_serve.faults import FaultError
from flowtrust_serve.proxy.prompts import prompt_of

FACT, ASKED = "A ticket costs 14 euros.", "What does it cost?"


def example(*turns, documents=None):
    messages = [{"role": role, "content": content} for role, content in turns]
    return prompt_of({"messages": messages}, documents).example


@pytest.mark.parametrize(
    ("text", "question"),
    [
        (f"{FACT}\n\n{ASKED}", ASKED),
        (f"{FACT} {ASKED}\n", ASKED),
        (f"{ASKED}\r\n\r\n{FACT}", ASKED),
        (f"Context: {FACT}\nQuestion: Name the price\nAnswer:", "Name the price"),
        (f"Q: Is it open?\nA: Yes. {FACT * 20}\n{ASKED}", ASKED),
        (f"{FACT}\n**Question:**\n{ASKED}\nBe brief.", ASKED),
        (f"Summarise this. {FACT}", ""),
        (f"{FACT}\n门票十四欧元。门票多少钱？", "门票多少钱？"),
    ],
)
def test_one_message_holds_both_and_keeps_its_offsets(text, question):
    found = example(("user", text))
    [passage] = found.passages
    assert (found.question, found.passage_ids) == (question, ("messages[0]",))
    assert passage.index(FACT) == text.index(FACT)
    assert not question or question not in passage


def test_documents_come_before_tool_messages_and_those_before_the_rest():
    turns = [("system", "Be brief."), ("user", "Price, please."), ("assistant", None)]
    called = [*turns, ("tool", [{"type": "text", "text": FACT}])]
    given = example(*called, documents=[{"id": "d", "title": "Prices", "text": "Free."}])
    assert (given.passages, given.passage_ids, given.titles) == (("Free.",), ("d",), ("Prices",))
    assert (example(*called).passages, example(*called).passage_ids) == ((FACT,), ("messages[3]",))
    assert example(*turns).passages == ("Be brief.",)
    assert given.question == example(*called).question == "Price, please."


def test_neither_a_question_nor_an_earlier_reply_supports_a_claim():
    turns = ("user", "Is it 41 euros?"), ("assistant", "It is 41 euros.")
    found = example(("system", FACT), *turns, ("user", "Are you sure?"))
    assert (found.passages, found.question, found.history) == ((FACT,), "Are you sure?", turns)
    assert not example(("user", ASKED)).retrieved


def test_a_reply_that_may_rest_on_an_image_is_not_judged():
    with pytest.raises(FaultError, match="not text"):
        example(("user", [{"type": "image_url", "image_url": {"url": "data:,"}}]))
