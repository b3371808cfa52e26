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
        return {one.text: (one.passage, round(one.mass, 2)) for one in found}

    return find


def test_a_passage_gives_a_rival_that_the_whole_context_never_suggested(rivals):
    passages = [("It supplies Oslo.", 8, "Oslo", 0.9), ("It supplies Bergen.", 7, "Bergen", 0.4)]
    assert rivals(passages, {"Oslo": 0.6, "Rome": 0.2}) == {"Bergen": (1, 0.2), "Rome": (None, 0.2)}


@pytest.mark.parametrize(("second", "passage"), [("Bergen gets it.", 1), ("A town gets it.", 0)])
def test_a_rivals_passage_is_the_one_that_gave_it_if_that_holds_it(rivals, second, passage):
    passages = [("It supplies Oslo, not Bergen.", 8, "Oslo", 0.9), (second, 2, "Bergen", 0.4)]
    assert rivals(passages, {"Oslo": 0.6})["Bergen"][0] == passage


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
