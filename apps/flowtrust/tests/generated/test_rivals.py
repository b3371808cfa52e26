from math import log
from types import SimpleNamespace

import numpy as np
import pytest
from ambiguity import Candidate
from flowtrust import Example
from flowtrust.generated.rivals import agreeing, candidates_of, compare, rivals_of
from flowtrust.text.templates import TEMPLATES
from flowtrust.text.wording import Wording
from flowtrust.tracing.prompt import Prompter
from relevance_shapley import sentence_spans


@pytest.fixture
def rivals(tokenizer_with):
    """From (passage, its relevance, its own answer, that answer's probability), and branches."""

    def find(passages, branches, template="paper", question="Which town does it supply?"):
        example = Example(question, tuple(text for text, *_ in passages))
        prompt = Prompter(tokenizer_with(), TEMPLATES[template]).build(example)
        sentences = sentence_spans(prompt.context)
        scores = np.array([score for _, score, *_ in passages], float)
        trace = SimpleNamespace(
            example=example,
            prompt=prompt,
            answer=next(iter(branches)),
            candidates=[Candidate(text, log(p)) for text, p in branches.items()],
            by_passage={at: Candidate(own, log(p)) for at, (*_, own, p) in enumerate(passages)},
            relevance=SimpleNamespace(sentences=sentences, sentence_scores=scores),
            wording=Wording(prompt.context, sentences),
        )
        found = rivals_of(trace, compare(candidates_of(trace), agreeing))
        return {one.text: (one.passage, one.supported, round(one.mass, 2)) for one in found}

    return find


def test_a_passage_backs_a_rival_that_the_whole_context_never_suggested(rivals):
    passages = [("It supplies Oslo.", 8, "Oslo", 0.9), ("It supplies Bergen.", 7, "Bergen", 0.4)]
    assert rivals(passages, {"Oslo": 0.6, "Rome": 0.2}) == {
        "Bergen": (1, True, 0.2),
        "Rome": (None, False, 0.2),
    }


@pytest.mark.parametrize(
    "second",
    [
        ("Bergen is cold.", -9, "Bergen", 0.9),  # not relevant
        ("It supplies Bergen.", 8, "Bergen", 0.02),  # not likely
        ("It supplies Oslo and Bergen.", 8, "Bergen", 0.9),  # holds the answer too
        ("It supplies a city.", 8, "Bergen", 0.9),  # doesn't say so
        ("It supplies a town.", 8, "a town", 0.9),  # adds nothing to the question
    ],
)
def test_doubt_is_not_disagreement(rivals, second):
    found = rivals([("It supplies Oslo.", 8, "Oslo", 0.9), second], {"Oslo": 0.6})
    assert [supported for _, supported, _ in found.values()] == [False]


@pytest.mark.parametrize(
    ("second", "disputes"),
    [
        ("The maker of Odo was born in Bergen.", True),  # the same subject
        ("He was born in Bergen.", True),  # less of the question, but nothing else
        ("Odo, a film, was shot in Bergen.", False),  # the other hop
    ],
)
def test_the_other_hop_of_a_question_is_no_disagreement(rivals, second, disputes):
    passages = [("The maker was born in Oslo.", 8, "Oslo", 0.9), (second, 8, "Bergen", 0.15)]
    found = rivals(passages, {"Oslo": 0.6}, question="Where was the maker of Odo born?")
    assert found["Bergen"][1] == disputes


@pytest.mark.parametrize(
    ("second", "disputes"),
    [
        ("Odo Lind directed the film Elephant.", True),
        ("Odo Lind directed Elephant.", True),  # "film" is missing, and no passage says "famous"
        ("Odo Lind directed plays.", False),
    ],
)
def test_a_passage_that_answers_a_similar_question_is_no_disagreement(rivals, second, disputes):
    first = ("Emma Ray directed the film Elephant.", 8, "Emma Ray", 0.9)
    question = "Who directed the famous film Elephant?"
    found = rivals([first, (second, 8, "Odo Lind", 0.5)], {"Emma Ray": 0.6}, question=question)
    assert found["Odo Lind"][1] == disputes


def test_one_digit_makes_another_answer_and_a_shorter_wording_does_not():
    pairs = [("22 September 1804", "23 September 1804"), ("1804", "on 22 September 1804")]
    assert agreeing(pairs) == [False, True]


@pytest.mark.parametrize(
    ("passage", "expected"),
    [
        ("It supplies Oslo.", {"Bergen"}),
        ("It supplies Oslo and Marta Lind.", {"Bergen", "Marta Lind"}),
    ],
)
def test_the_templates_words_are_no_rival_unless_a_passage_has_them(rivals, passage, expected):
    branches = {"Oslo": 0.4, "Marta Lind": 0.3, "Answer:": 0.2, "Bergen": 0.1}
    assert set(rivals([(passage, 8, "Oslo", 0.9)], branches, "example")) == expected
