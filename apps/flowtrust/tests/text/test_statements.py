import pytest
import regex
from flowtrust.errors import FlowtrustError
from flowtrust.text.statements import Splitter, is_cut_off, statements
from hypothesis import given, settings
from hypothesis import strategies as st


@pytest.mark.parametrize(
    "parts",
    [
        ["Dr. J. K. Lind joined the U.S. Navy, e.g. in Oslo.", "It paid 3.5 crowns."],
        ["It is in the U.S.", "The rest is at https://a.example/b.html?c=1.", "Go!"],
        ["It opened in 1931. [1]", "Lind built it.[2][3]", "It is red. (Passage 2)", "So."],
        ['She said "Stop."', "Add 2 tsp. of salt on Jan. 5."],
        ["Call `a. B` now.", "See [Mills. A history](https://a.example)."],
        ["桥很长。【1】", "它是红色的！"],
        ["متى بني الجسر؟", "بني عام 1931."],
        ["42.", "The mill has that many wheels."],
    ],
)
def test_sentences_are_whole(parts):
    assert [found.text for found in statements(" ".join(parts))] == parts


@pytest.mark.parametrize(
    ("answer", "plains"),
    [
        ("Facts:\r\n1. Oats.\r\n2) Rye\r\n\r\n  - Barley", ["Facts:", "Oats", "Rye", "Barley"]),
        ("# Mill\n> It is old.\n\n---\n- [x] Done", ["Mill", "It is old", "Done"]),
        ("1. Mix it. 2. Bake it.", ["Mix it", "Bake it"]),
        ("**1. Mix it.** Wait.", ["Mix it", "Wait"]),
        ("| a | b |\n|--|--|\n| web | 80 [1] |\n|x||y|", ["a, b", "web, 80", "x, y"]),
        ("a | b\n--|--\nweb | 80\n\nDone.", ["a, b", "web, 80", "Done"]),
        ("```py\nx = a[1]\n\n# A. B\n```\nDone.", ["x = a[1] # A. B", "Done"]),
        ("<think>Oats. Or rye?</think>\nRye", ["Rye"]),
        ("<thinking>Oats.", []),
        ("Oats.\n[1]\nRye.", ["Oats", "Rye"]),
        ("[1]", []),
        ("It returns [1, 2].", ["It returns [1, 2]"]),
        ("7.", ["7"]),
        ("7. [1]", ["7"]),
        ("Oats [1], [2] and *rye* ([3]).", ["Oats and rye"]),
        ("**Oats. Rye.** 于**1931**年", ["Oats", "Rye", "于1931年"]),
        ("word " * 12 + "\nand more.", ["word " * 12 + "and more"]),
    ],
)
def test_layout(answer, plains):
    assert [found.plain for found in statements(answer)] == plains


@pytest.mark.parametrize(
    "answer",
    ["1974", "1974 [1]", "**1974**", "1974.", "1974 ", "1974\r\n", "`1974`.[^2]", "**1974 [1].**"],
)
def test_dress_does_not_change_the_plain_text(answer):
    assert [(found.plain, found.kind) for found in statements(answer)] == [("1974", "claim")]


@pytest.mark.parametrize(
    "answer",
    ["a_b_c", "2*3*4", "2**3", "C#", "a[1]", "__init__", "In [1974] he [sic] left", "On [0, 1]"],
)
def test_what_is_not_markup_stays(answer):
    assert [(found.plain, found.marks) for found in statements(answer)] == [(answer, ())]


@pytest.mark.parametrize(
    ("mark", "names"),
    [
        ("[1][2]", "1 2"),
        ("[1, 3]", "1 3"),
        ("[1-3]", "1 2 3"),
        ("[[2]]", "2"),
        ("[2](https://a.example)", "2"),
        ("[doc 2]", "2"),
        ("[Source 2]", "2"),
        ("[doc-7]", "doc-7"),
        ("[doc-7, mills.pdf]", "doc-7 Mills.pdf"),
        ("(Passages 1 and 3)", "1 3"),
        ("(source: passage 2)", "2"),
        ("(Passage 2, Step 4)", "2"),
    ],
)
@pytest.mark.parametrize("template", ["It is red {}.", "It is red. {}", "It is red.\n{}\n"])
def test_marks(template, mark, names):
    [found] = statements(template.format(mark), ["doc-7", "Mills.pdf"])
    assert (found.plain, [mark.name for mark in found.marks]) == ("It is red", names.split())


def test_a_mention_stays_and_is_a_mark():
    [found] = statements("According to passage 2, 30 people came")
    assert found.plain == found.text
    assert [(mark.text, mark.name) for mark in found.marks] == [("passage 2", "2")]


KINDS = {
    "no_claim": [
        "Sure!",
        "Sure, I'd be happy to help!",
        "I hope this helps.",
        "Let me know if you need more.",
        "Is there anything else?",
        "## History of the mill",
        "Facts:",
        "Here is a summary in 40 words:",
        "Based on the documents, here are the steps:",
    ],
    "refusal": [
        "The documents don't say.",
        "Unable to answer based on given passages.",
        "The context does not mention who built it.",
        "I don't know",
        "Sorry, I could not find that in the documents.",
        "The sources contain no answer to this.",
        "Its height is not stated in the text, so I cannot answer.",
        "不知道。",
    ],
    "claim": [
        "No.",
        "None",
        "There is no information desk at the mill.",
        "The data do not indicate a decline.",
        "Here is the mill that Lind built:",
        "I cannot answer as the mill burned down.",
        "**Paris**",
        "1931?",
        "## Lind built the mill",
        "## Smoking causes cancer",
        "Here are the 3 mills:",
        "- Vitamin C:",
        "Sure, it is red.",
        "Did you know that it is red?",
        "Parking is not available.",
        "The passages don't say, but it is usually 5 days.",
        "The passages don't say, it is usually red.",
        "It is red, and its age is not stated in the text.",
        "The text does not name Lind, who built it.",
    ],
}


@pytest.mark.parametrize(("kind", "text"), [(kind, text) for kind in KINDS for text in KINDS[kind]])
def test_kinds(kind, text):
    assert [found.kind for found in statements(text)] == [kind]


@pytest.mark.parametrize(
    "answer",
    [
        "Cooks should tie their hair, wash their hands, and switch",
        "The mill is old. It was built by",
        "The mill was built by the",
        "The mill grinds oats,",
        "```py\nx = 1",
        "<think>Perhaps",
        "1. Mix it.\n2.",
    ],
)
def test_cut_off(answer):
    assert is_cut_off(answer)


@pytest.mark.parametrize(
    "answer",
    ["", "1974", "Vitamin A", "oats, rye, and barley", "It is old.\n- It grinds oats", "Old. [1]"],
)
def test_not_cut_off(answer):
    assert not is_cut_off(answer)


def test_a_statement_comes_out_with_the_first_letter_of_the_next():
    splitter = Splitter()
    assert splitter.feed("It is red. [1] ") == []
    assert [found.text for found in splitter.feed("L")] == ["It is red. [1]"]
    assert [found.text for found in splitter.finish()] == ["L"]
    with pytest.raises(FlowtrustError, match="finished"):
        splitter.feed("ind")


@pytest.mark.parametrize("unit", ["oats, ", "x", "[", "*a ", "`", ". ", "a [1]", "| a", "桥"])
@pytest.mark.parametrize("opening", ["", "```\n"])
def test_no_statement_is_unbounded(opening, unit):
    answer = opening + unit * (3000 // len(unit))
    assert max((len(found.text) for found in statements(answer)), default=0) < 1000


FRAGMENTS = [
    *"\n\n\n   .,!?。*_`|[]()#>-\\:\r\t",
    *["Oats", "rye", "Dr.", "U.S.", "1931", "1. ", "2. ", "- ", "**", "```", "\n```\n", "|-|-|"],
    *["[1]", "[1-3]", "[id]", "(Passage 2)", "(http://a.b)", "<think>", "</think>", "long " * 70],
]
answers = st.lists(st.sampled_from(FRAGMENTS) | st.text(max_size=3), max_size=40).map("".join)
seeded = settings(derandomize=True, deadline=None, max_examples=200, database=None)
NOT_STATED = regex.compile(
    r"(?s)^\s*<think>.*?(?:</think>|$)|(?:```|~~~)[^\r\n]*"  # think blocks and fences
    r"|\b(?:\d{1,3}|[a-z]|[ivx]+)[.)]|\[(?:[\d-]+|id|x)\]|\(Passage 2\)|\(http://a.b\)"
)


@seeded
@given(answers)
def test_statements_map_back_and_lose_nothing(answer):
    left = list(answer)
    end = 0
    for found in statements(answer, ["id"]):
        assert end <= found.start < found.end
        end = found.end
        assert found.text == answer[found.start : end] == found.text.strip()
        assert found.plain == " ".join(found.plain.split())
        assert list(found.origins) == sorted(found.origins)
        for character, origin in zip(found.plain, found.origins, strict=True):
            assert found.start <= origin < end
            assert answer[origin] in (character, "|") or (character + answer[origin]).isspace()
        for mark in found.marks:
            assert found.start <= mark.start < mark.end <= end
            assert mark.text == answer[mark.start : mark.end]
        left[found.start : end] = " " * len(found.text)
    assert not any(map(str.isalnum, NOT_STATED.sub("", "".join(left))))


@seeded
@given(answers, st.integers(1, 9))
def test_any_cutting_gives_the_same_statements(answer, size):
    splitter = Splitter(["id"])
    pieces = [answer[start : start + size] for start in range(0, len(answer), size)]
    found = [statement for piece in pieces for statement in splitter.feed(piece)]
    assert found + splitter.finish() == statements(answer, ["id"])
