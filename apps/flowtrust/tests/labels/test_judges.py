import pytest
from flowtrust import Example
from flowtrust.errors import FlowtrustError
from flowtrust.labels.judgement import Judgement
from flowtrust.labels.judges import load_judge
from flowtrust.labels.matching import EntailmentJudge, MatchJudge
from flowtrust.text.refusals import is_refusal


@pytest.mark.parametrize(
    ("answer", "gold"),
    [
        ("the Normans.", "Normans"),
        ("It was built by Röntgen's team", "Rontgen"),
        ("US Navy", "U.S. Navy"),
        ("1000 men", "1,000"),
        ("four", "4"),
        ("April 1", "April 1st"),
        ("ＴＯＫＹＯ", "Tokyo"),
        ("他住在東京都", "東京"),
        ("ที่กรุงเทพมหานคร", "กรุงเทพ"),
        ("МОСКВА", "Москва"),
        ("مُحَمَّد", "محمد"),
        ("A", "a"),
        ("?", "?"),
        ("Unknown", "unknown"),
        ("No, they differ", "no"),
    ],
)
def test_match_accepts_other_spellings(answer, gold):
    assert MatchJudge().judge("Which?", answer, ["other", gold]) == Judgement(True, 1.0)


@pytest.mark.parametrize(
    ("answer", "gold"),
    [
        ("35", "3.5"),
        ("10.5%", "10"),
        ("5", "-5"),
        ("C", "C++"),
        ("Krypton", "Kryptonite"),
        ("vitamin C", "vitamin A"),
        ("दिन", "दान"),
        ("京都", "東京"),
        ("not Paris", "Paris"),
        ("Oslo or Bergen", "Oslo"),
        ("Yes, no doubt", "no"),
        ("no idea", "no"),
        ("", "Paris"),
        ("", ""),
        ("Paris", "."),
        ("Paris is not mentioned in the text", "Paris"),
    ],
)
def test_match_refuses_near_misses(answer, gold):
    assert MatchJudge().judge("Oslo or Bergen?", answer, [gold]) == Judgement(False, 0.0)


@pytest.mark.parametrize(
    "text",
    [
        "unknown",
        "Not mentioned.",
        "I don’t know",
        "Sorry, I do not know the answer.",
        "N/A",
        "IDK",
        "Dunno, sorry.",
        "No clue",
        "No Answer Present.",
        "The answer is unknown.",
        "It's not specified in the given passage",
        "The context does not say who.",
        "There is no information about that",
        "It cannot be determined",
        "不知道",
        "Не знаю",
    ],
)
def test_a_refusal_is_right_only_without_gold(text):
    assert is_refusal(text)
    for judge in (MatchJudge(), EntailmentJudge(lambda pairs: [1.0])):
        assert judge.judge("Who?", text, []).correct
        assert not judge.judge("Who?", text, ["Rollo"]).correct


@pytest.mark.parametrize(
    "text", ["", "no", "the Unknown Soldier", "unknown soldiers", "Nonesuch", "not given a trial"]
)
def test_other_answers_are_no_refusal(text):
    assert not is_refusal(text)
    assert not MatchJudge().judge("Who?", text, []).correct


def test_the_model_sees_only_what_words_leave_open():
    seen = []

    def entailment(pairs):
        seen.extend(pairs)
        return [0.2, 0.7][: len(pairs)]

    judge = EntailmentJudge(entailment)
    assert judge.judge("Where?", "in Leeds", ["Leeds"]) == Judgement(True, 1.0)
    assert seen == []
    assert judge.judge("Where?", "somewhere", ["Leeds"]) == Judgement(False, 0.2)
    assert seen == [("Where? somewhere.", "Where? Leeds.")]
    assert judge.judge("Where?", "Leeds", ["Leeds, England"]) == Judgement(True, 0.7)
    assert seen[-1] == ("Where? Leeds, England.", "Where? Leeds.")


@pytest.mark.parametrize(
    ("answer", "correct"),
    [
        ("Lake Senn", False),
        ("Senn is deeper", False),
        ("Lake Marn", True),
        ("Marn", True),
        ("Lake Marn is deeper", True),
    ],
)
def test_the_questions_other_option_is_wrong_whatever_the_model_says(answer, correct):
    judge = EntailmentJudge(lambda pairs: [1.0])
    question = "Which is deeper, Lake Marn or Lake Senn?"
    assert judge.judge(question, answer, ["Lake Marn"]).correct is correct


def test_judges_load_by_name():
    assert [load_judge(name).name for name in ("match", "entailment")] == ["match", "entailment"]
    with pytest.raises(FlowtrustError, match="match, entailment, paper"):
        load_judge("exact")


@pytest.mark.real
def test_the_default_judge_on_partial_and_wrong_answers():
    judge, question = load_judge(), "Who designed the locks?"
    assert judge.judge(question, "Tobias Wren", ["the engineer Tobias J. Wren"]).correct
    assert not judge.judge(question, "Edith Calloway", ["Tobias Wren"]).correct
    assert not judge.judge(question, "the locks", ["the designer of the locks, Wren"]).correct


@pytest.mark.parametrize(
    ("answer", "correct"),
    [
        ("It was finished in 1975. Work began in 1962.", False),
        ("The dam was finished in 1975. Work on the dam began in 1962.", False),
        ("It was finished in 1962. The context does not mention who built it.", True),
        ("The Vell dam is near Marn. It was finished in 1962.", True),
        ("The dam was finished late. That was in 1962.", True),
        ("<think>Perhaps 1962?</think>1975", False),
        ("<think>It is not 1975.</think>1962", True),
    ],
)
def test_a_long_answer_is_judged_by_the_part_that_answers(answer, correct):
    question = "When was the Vell dam finished?"
    for judge in MatchJudge(), EntailmentJudge(lambda pairs: [float("1962" in pairs[0][0])]):
        assert judge.judge(question, answer, ["1962"]).correct == correct


@pytest.mark.parametrize(
    ("answer", "correct"),
    [
        ("I couldn't find any information on its painter. Can I help with anything else?", True),
        ("Sorry, I could not find that in the passages.", True),
        ("The sources contain no answer to that.", True),
        ("Empty Response", True),
        ("The text does not say who painted the mill. It was built by Odo.", True),
        ("Odo painted the mill. The text does not say when.", False),
    ],
)
def test_only_a_refusal_is_right_where_there_is_no_answer(answer, correct):
    assert MatchJudge().judge("Who painted the mill?", answer, []).correct == correct


@pytest.mark.parametrize(
    ("gold", "read"),
    [
        ("The answer to given question is not present in context", ()),
        ("The passages do not mention it.", ()),
        ([" "], None),
        ("Unknown", ("Unknown",)),
        ("I Don't Know How to Love Him", ("I Don't Know How to Love Him",)),
    ],
)
def test_a_gold_answer_may_say_that_there_is_none(gold, read):
    assert Example.from_row({"question": "Q", "context": "C", "answers": gold}).answers == read
