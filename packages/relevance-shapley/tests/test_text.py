import subprocess
import sys

import pytest
import regex
from hypothesis import given, settings
from hypothesis import strategies as st
from relevance_shapley import sentence_spans, word_spans


@pytest.mark.parametrize(
    "sentences",
    [
        ["The U.S. Navy paid 3.5 million in St. Louis.", "Nobody knew."],
        ["He moved to the U.S.", "The rest stayed."],
        ["J. R. R. Tolkien met Dr. Lee, e.g. at No. 5.", "She said no.", "Why?"],
        ['"Stop!" he said.', '"It is over."', "(So it was.)", "See example.com now"],
        ["Paris , France .", "Rome , Italy ."],
        ["鱻在東京。", "你好！", "🙂"],
        ["أين أنت؟", "أنا هنا."],
    ],
)
def test_sentences(sentences):
    text = " ".join(sentences)
    assert [text[start:end] for start, end in sentence_spans(text)] == sentences


def test_a_line_break_always_ends_a_sentence():
    assert sentence_spans(" in St.\nlouis \r\n\r\nx") == ((1, 7), (8, 13), (18, 19))


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("Paris , France .", "Paris France"),
        ("The U.S. Navy didn't pay $3.5 or 1,000.", "The U.S. Navy didn't pay 3.5 or 1,000"),
        ("鱻在東京🙂", "鱻 在 東 京 🙂"),
        ("コーヒーください", "コーヒー ください"),
        ("ฉันไปเมืองไทยกินข้าว", "ฉัน ไป เมือง ไทย กิน ข้าว"),
        ("مَرْحَبًا، بك", "مَرْحَبًا بك"),
        ("cafe\u0301 👨‍👩‍👧🇫🇷", "cafe\u0301 👨‍👩‍👧 🇫🇷"),
        ("?! ...", "?! ..."),
        (" \n", ""),
    ],
)
def test_words(text, words):
    assert [text[start:end] for start, end in word_spans(text)] == words.split()


@settings(derandomize=True, max_examples=400, deadline=None, database=None)
@given(st.text("aU3.!\"' \n,東。ーカเกำ\u0301\u200d\ufe0f🙂🇫\u0600", max_size=16))
def test_spans_are_ordered_nested_and_whole_characters(text):
    boundaries = {0} | {cluster.end() for cluster in regex.finditer(r"\X", text)}
    sentences, words = sentence_spans(text), word_spans(text)
    for spans in (sentences, words):
        edges = [edge for span in spans for edge in span]
        assert edges == sorted(edges)
        assert set(edges) <= boundaries
        assert all(start < end for start, end in spans)
    assert "".join("".join(text[a:b] for a, b in sentences).split()) == "".join(text.split())
    inside = [sum(a <= start and end <= b for start, end in words) for a, b in sentences]
    assert all(inside)
    assert sum(inside) == len(words)


def test_importing_the_package_leaves_torch_unloaded():
    code = "import relevance_shapley, sys; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
