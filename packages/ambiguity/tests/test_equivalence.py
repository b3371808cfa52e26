import math

import pytest
from ambiguity import Candidate, EntailmentEquivalence, StringEquivalence, analyse


@pytest.mark.parametrize(
    "pair",
    [
        ("The Eiffel Tower.", " eiffel  tower"),
        ('an "apple"', "“Apple”"),
        ("Paris , France .", "Paris, France"),
        ("U.S. Navy", "the US navy"),
        ("well-known", "well known"),
        ("1,000,000", "1000000"),
        ("in 1066.", "in 1066"),
        ("1914–1918", "1914 - 1918"),
        ("B-52", "B52"),
        ("−5", "-5"),
        ("A.D. 79", "AD 79"),
        ("Straße", "STRASSE"),
        ("caf\u00e9", "cafe\u0301"),
        ("«Москва»", "москва"),
        ("東京 タワー。", "東京ﾀﾜｰ"),
        ("القاهرة؟", "القاهرة"),
        ("", "..."),
    ],
)
def test_spellings_of_one_answer_match(pair):
    assert StringEquivalence()([pair, pair[::-1]]) == [True, True]


@pytest.mark.parametrize(
    "pair",
    [
        ("3.5 million", "35 million"),
        ("3,5", "35"),
        (".5", "5"),
        ("-5", "5"),
        ("1-2", "12"),
        ("$5", "£5"),
        ("C#", "C"),
        ("C++", "C"),
        ("vitamin A", "vitamin"),
        ("A .", ""),
        ("theory", "ory"),
        ("Santa Fe", "Sant Fe"),
        ("東京", "京都"),
        ("ไม่", "ไม้"),
        ("काम", "कम"),
        ("🙂", "🙁"),
    ],
)
def test_different_answers_stay_apart(pair):
    assert StringEquivalence()([pair, pair[::-1]]) == [False, False]


class WordsEntail:
    """A premise entails a hypothesis that adds no word. It records the batches it is sent."""

    def __init__(self):
        self.batches = []

    def __call__(self, pairs):
        self.batches.append(list(pairs))
        return [0.8 if {*second.split()} <= {*first.split()} else 0.1 for first, second in pairs]


def test_entailment_must_hold_in_both_directions():
    equivalence = EntailmentEquivalence(WordsEntail(), question="Who?")
    pairs = [("Duke Rollo", "Rollo Duke"), ("Duke Rollo", "Rollo"), ("Rollo", "Duke Rollo")]
    assert equivalence(pairs) == [True, False, False]


def test_the_threshold_decides_what_counts():
    pairs = [("Duke Rollo", "Rollo Duke")]
    assert EntailmentEquivalence(WordsEntail(), "Who?", threshold=0.8)(pairs) == [True]
    assert EntailmentEquivalence(WordsEntail(), "Who?", threshold=0.9)(pairs) == [False]
    with pytest.raises(ValueError, match="threshold <= 1, got 50"):
        EntailmentEquivalence(WordsEntail(), "Who?", threshold=50)


def test_the_model_gets_two_batches_with_the_question_and_no_needless_pair():
    model = WordsEntail()
    texts = ["Duke Rollo", "Rollo Duke", "Duke Rollo", "William", ""]
    result = analyse([Candidate(text, -1) for text in texts], EntailmentEquivalence(model, "Who?"))
    assert [cluster.members for cluster in result.clusters] == [(0, 1, 2), (3,), (4,)]
    assert model.batches == [
        [
            ("Who? Duke Rollo", "Who? Rollo Duke"),
            ("Who? Duke Rollo", "Who? William"),
            ("Who? Rollo Duke", "Who? William"),
        ],
        [("Who? Rollo Duke", "Who? Duke Rollo")],
    ]


def test_spellings_of_one_answer_never_reach_the_model():
    model = WordsEntail()
    pairs = [("Rollo", "Rollo"), ("Rollo", "rollo.")]
    assert EntailmentEquivalence(model, "Who?")(pairs) == [True, True]
    assert model.batches == []


@pytest.mark.parametrize(
    ("output", "message"),
    [([[0.1, 0.2, 0.7]], r"got shape \[1, 3\]"), ([3.2], "got 3.2"), ([math.nan], "got nan")],
)
def test_a_model_that_gives_no_probabilities_is_refused(output, message):
    with pytest.raises(ValueError, match=message):
        EntailmentEquivalence(lambda pairs: output, "Who?")([("Rollo", "William")])
