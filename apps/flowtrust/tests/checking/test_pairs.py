"""What the verifier is given to read."""

import pytest
from flowtrust import Example
from flowtrust.checking.citing import invented_links
from flowtrust.checking.pairing import challenger, paired
from flowtrust.checking.standalone import Thread
from flowtrust.sources.library import Library
from flowtrust.text.statements import statements


def last(answer, question="", history=()):
    thread = Thread(Example(question, ("A source.",), answer=answer, history=history))
    return [thread.read(one) for one in statements(answer)][-1]


@pytest.mark.parametrize(
    ("answer", "claim"),
    [
        ("Not included:\n- Towels\n- **Soap** [1]", "Not included: Soap."),
        ("## Banned\n1. Kites", "Banned: Kites."),
        ("Banned:\n- Kites\n\nYou may bring these.\n- Hats", "Hats."),
        ("| Room | Note | Euros |\n|---|---|---|\n| Attic | | 40 |", "Room: Attic; Euros: 40."),
    ],
)
def test_an_item_is_read_with_its_lead_in_and_a_row_with_its_header(answer, claim):
    said = last(answer)
    assert said.claim == claim
    assert all(at < 0 or answer[at] == x for x, at in zip(said.claim, said.origins, strict=True))


def test_a_yes_is_read_with_its_question_even_after_a_greeting():
    assert last("Hello! Yes, you can.", "Can I park?").claim == "Can I park? Yes, you can."
    assert last("The car park is open all night. It is free.", "Can I park?").claim == "It is free."


def test_the_question_the_turns_and_the_sentence_before_are_context_and_no_source():
    turns = [("system", "Be brief."), ("user", "What is Flex?"), ("assistant", "A fare.")]
    said = last(
        "Flex is the dearest of our fares. You can get it refunded in full.", "Refunds?", turns
    )
    pair, _ = paired(said, Library(["Flex is refundable."]))
    assert pair.source == "Flex is refundable."
    assert pair.context == (
        "Question: What is Flex? A fare. Refunds? "
        "Answer so far: Flex is the dearest of our fares. Sources:"
    )


def test_passages_are_numbered_only_for_a_statement_that_names_one():
    library = Library(["Tea is free.", "Cake is not."])
    assert paired(last("Tea is free [2]."), library)[0].source == "Cake is not. Tea is free."
    named = paired(last("Passage 2 says that tea is free."), library)[0]
    assert named.source == "Passage 1: Tea is free. Passage 2: Cake is not."


@pytest.mark.parametrize(
    ("other", "found"),
    [
        ("The old mill was built in 1890.", (0, 1)),
        ("The old mill was not built in 1850.", (0, 1)),
        ("The old mill was built in 1850, of brick.", None),
        ("The new mill was built in 1890.", None),
    ],
)
def test_a_passage_challenges_a_statement_if_it_differs_in_one_place(other, found):
    said = "The old mill was built in 1850."
    assert challenger(last(said), Library([said, other])) == found


@pytest.mark.parametrize(
    ("link", "invented"),
    [
        ("https://kiln.example/book", False),
        ("http://www.kiln.example/book/#top", False),
        ("https://kiln.example/help", False),
        ("https://kiln.example/boo", True),
        ("https://kiln.example/book/now", True),
        ("https://iln.example/book", True),
    ],
)
def test_a_link_must_be_in_the_passages_whole(link, invented):
    passages = "See https://kiln.example/book.", '{"url": "https:\\/\\/kiln.example\\/help"}'
    [said] = statements(f"Use [this page]({link}).")
    assert [one.text for one in invented_links(Example("?", passages), said)] == [link] * invented
