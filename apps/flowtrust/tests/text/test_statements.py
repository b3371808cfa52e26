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
        ["Ask the Univ. Press or the Dept. of Nat. History.", "They know."],
        ["It opens Sat. & Sun. only, from Fri. Oct. 3.", "Mars circles the Sun.", "Mills do not."],
        ["Sie öffnet am 3. Oktober, z. B. Montag, d. h. Tag eins.", "Er kam bis 12. Mai nicht."],
        ["Das ist der 2. Stock bzw. Raum Nr. 4.", "I am 30.", "My mill is older."],
        ["3. Oktober 1931 ist richtig."],
        ["It is red. ##0$$", "It is old.[1](https://a.example/Mill_(old))", "So."],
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
        ("It is ~~not~~ red, <del>never</del> old.", ["It is red, old"]),
        ("It is ~~blue. It is not~~ red.", ["It is red"]),
        ("It is n\u0336o\u0336t\u0336 red.", ["It is red"]),
        ("It is `~~a~~`, ~5 or ~6 m<sup>2</sup>.", ["It is ~~a~~, ~5 or ~6 m<sup>2</sup>"]),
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
        ("(Source: mills.pdf, p. 3)", "Mills.pdf"),
        ("[ID:0][ID: 2]", "1 3"),
        ("[ID:doc-7]", "doc-7"),
        ("##0$$ ##11$$", "1 12"),
        ("%[2]%", "2"),
        ("[cite: 1, 2]", "1 2"),
        ("[citation:3]", "3"),
        ("[^2^]", "2"),
        ("[2†source]", "2"),
        ("【4:0†mills.pdf】", "Mills.pdf"),
    ],
)
@pytest.mark.parametrize("template", ["It is red {}.", "It is red. {}", "It is red.\n{}\n"])
def test_marks(template, mark, names):
    [found] = statements(template.format(mark), ["doc-7", "Mills.pdf"])
    assert (found.plain, [mark.name for mark in found.marks]) == ("It is red", names.split())


@pytest.mark.parametrize(
    "mark",
    [
        "【12:3†source】",
        "【7†L2-L9】",
        "\ue200cite\ue202turn0search3\ue202turn1news0\ue201",
        "\ue200filecite\ue202turn0file2\ue202L4-L8\ue201",
        "citeturn0search3",
        ":contentReference[oaicite:2]{index=2}",
        "[Data: Reports (2, 7); Entities (5, +more)]",
    ],
)
@pytest.mark.parametrize("template", ["It is red {}. Go", "It is red.{} Go"])
def test_a_mark_into_a_vendors_own_results_names_nothing(template, mark):
    found, _ = statements(template.format(mark))
    assert (found.plain, [(one.text, one.name) for one in found.marks]) == (
        "It is red",
        [(mark, "")],
    )


def test_a_passages_own_id_comes_before_counting_from_zero():
    [found] = statements("It is red [ID:40].", ["40"])
    assert [mark.name for mark in found.marks] == ["40"]


@pytest.mark.parametrize(
    "answer",
    [
        "It is red [1†and it burned down].",
        "It is red.【4:0†it burned down】",
        "It is red \ue200cite\ue202it burned down\ue201.",
        "It is red [Data: it burned down (3)].",
        "It is in [burned down](https://a.example).",
    ],
)
def test_words_in_a_mark_are_read(answer):
    assert "burned down" in " ".join(one.plain for one in statements(answer, ["Burned down"]))


@pytest.mark.parametrize(
    ("answer", "plain", "urls"),
    [
        ('See [it](https://a.example/b_(c) "Mill").', "See it", ["https://a.example/b_(c)"]),
        ("See [it](/b) or ![me](c.png).", "See it or me", ["/b", "c.png"]),
        ("See <https://a.example>.", "See https://a.example", ["https://a.example"]),
        ("(**www.a.example/_b_/c**), too", "(www.a.example/_b_/c), too", ["www.a.example/_b_/c"]),
        ('See <a href="https://a.example">it</a>.', "See it", ["https://a.example"]),
        ("Red. [1](https://a.example)", "Red", ["https://a.example"]),
        ("At https://a.example[1].", "At https://a.example", ["https://a.example"]),
        ("[www.a.example](https://b.c)", "www.a.example", ["www.a.example", "https://b.c"]),
        ("[1](https://a.example)", "", ["https://a.example"]),
        ("Run `curl http://localhost`.", "Run curl http://localhost", []),
    ],
)
def test_links(answer, plain, urls):
    [found] = statements(answer)
    assert (found.plain, [link.url for link in found.links]) == (plain, urls)
    assert [answer[link.start : link.end] for link in found.links] == urls


@pytest.mark.parametrize(
    ("closing", "left"),
    [
        ("Source: mills.pdf", []),
        ("**Sources:** Mills.pdf (p. 2) and Old_Oats", []),
        ("Sources:\n[1] mills.pdf, page 3\n[2] Old_Oats", []),
        ("## References\n1. *mills.pdf*\n2. Old_Oats\n\nEnjoy!", ["Enjoy!"]),
        ("[^1]: mills.pdf", []),
        ("Source: rye.pdf", ["Source: rye.pdf"]),
        ("Sources:\n- rye.pdf\n- mills.pdf", ["Sources:", "rye.pdf"]),
        ("Sources:\n- mills.pdf\n- Old_Oats: it burned", ["Old_Oats: it burned"]),
        ("Source: mills.pdf, 1931", ["Source: mills.pdf, 1931"]),
        ("Old_Oats", ["Old_Oats"]),
    ],
)
def test_a_list_of_sources_is_checked_only_where_it_says_more(closing, left):
    found = statements(f"It is red.\n\n{closing}", ["mills.pdf", "Old_Oats"])
    assert [one.plain for one in found] == ["It is red", *left]


@pytest.mark.parametrize(
    ("closing", "cited"),
    [
        ("Sources: [1], [7]", ["1", "7"]),
        ("Sources:\n- Passage 7", ["7"]),
        ("Sources:\n- [mills.pdf](https://a.example)", ["mills.pdf", "https://a.example"]),
        ("[1]: https://a.example", ["1", "https://a.example"]),
    ],
)
def test_a_list_of_sources_keeps_its_marks_and_links(closing, cited):
    _, found = statements(f"It is red.\n\n{closing}", ["mills.pdf"])
    assert (found.plain, found.kind) == ("", "no_claim")
    assert [mark.name for mark in found.marks] + [link.url for link in found.links] == cited


@pytest.mark.parametrize("tag", ["\n</think>\n\n", "</think>\n", " </THINKING>\n", "\n</think>"])
def test_reasoning_before_a_lone_tag_is_left_out(tag):
    answer = f"Is it blue?\n1. Maybe. Let me look.{tag}It is red."
    assert [found.text for found in statements(answer)] == ["It is red."]
    splitter = Splitter()
    streamed = [found for letter in answer for found in splitter.feed(letter)] + splitter.finish()
    assert streamed[-1:] == statements(answer)


@pytest.mark.parametrize(
    "answer",
    [
        "It burned. `</think>` It is red.",
        'It burned, "so. </think> It" is red.',
        "It burned, and wrote </think>\nIt is red.",
        "It burned.\n</think> is a tag.",
        "It burned.\n```\n</think>\n```\nIt is red.",
        "It burned. `a\n</think>\nB` is red.",
        "It burned.\n\n    </think>\nIt is red.",
        "It burned.\n> </think>\nIt is red.",
        "It burned.\n<think>\nHm.\n</think>\nIt is red.",
        "<think>Hm.</think>\nIt burned.\n</think>\nIt is red.",
        "Hm.\n</think>\nIt burned.\n</think>\nIt is red.",
        "It burned.\n</think>\n",
    ],
)
def test_a_tag_hides_no_visible_claim(answer):
    assert statements(answer)[0].plain.startswith("It burned")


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
        "idk",
        "Can't say.",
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
    *["[1]", "[1-3]", "[id]", "(Passage 2)", "(http://a.b)", "<think>", "long " * 70],
    *["~~", "##0$$", "[1†a]", "z.", "Sat.", "<", "<think>a</think>"],
]
answers = st.lists(st.sampled_from(FRAGMENTS) | st.text(max_size=3), max_size=40).map("".join)
seeded = settings(derandomize=True, deadline=None, max_examples=200, database=None)
NOT_STATED = regex.compile(
    r"(?s)^\s*<think>.*?(?:</think>|$)|(?:```|~~~)[^\r\n]*"  # think blocks and fences
    r"|\b(?:\d{1,3}|[a-z]|[ivx]+)[.)]|\[(?:[\d-]+|id|x)\]|\(Passage 2\)|\(http://a.b\)"
    r"|##0\$\$"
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
