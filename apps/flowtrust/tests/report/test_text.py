"""A user's text is formatted, marked and folded, and none of it is lost or run."""

import re
from html import unescape
from types import SimpleNamespace

import pytest
from flowtrust.report.excerpting import direction, excerpts
from flowtrust.report.formatting import formatted, unstarred
from hypothesis import given, settings
from hypothesis import strategies as st
from markupsafe import Markup

SYNTAX = [*"*_`|#>-\\~[]()!<&;:", "\n", "\n\n", "\r\n", " ", "1. ", "```", "|-|", "<b>", "\0"]
markdown = st.lists(st.sampled_from([*SYNTAX, "a", "b7", "é"]), max_size=30).map("".join)


def html(text, *marked):
    spans = [SimpleNamespace(start=text.rindex(x), end=text.rindex(x) + len(x)) for x in marked]
    written = formatted(text, spans, lambda piece, at: Markup("{}({})").format(at, piece))
    return str(written).replace(' dir="ltr"', "")


@pytest.mark.parametrize(
    ("text", "marked", "expected"),
    [
        (
            "Go. It is **so**. Go.",
            ["It is **so**.", "Go."],
            "<p>Go. 0(It is )<strong>0(so)</strong>0(.) 1(Go.)</p>",
        ),
        ("3. 3\r\n7. 3", ["3"], '<ol><li value="3">3</li><li value="7">0(3)</li></ol>'),
        ("a|a\n-|-\na|a", ["a|a"], "<td>0(a)</td><td>0(a)</td>"),
        ("```py\nx < 1\n```", ["x < 1"], "<small>py</small><pre>0(x &lt; 1)</pre>"),
        (r"2 \* 3", [r"2 \* 3"], "<p>0(2 )0(*)0( 3)</p>"),
        ("2*3*4 is *so*", [], "<p>2*3*4 is <em>so</em></p>"),
        ("[a]: b\n\n![c](d) <i>&lt;", [], "<p>[a]: b</p><p>![c](d) &lt;i&gt;&amp;lt;</p>"),
        ("a|b\n-|-\nc|d|hidden", ["hidden"], "c|d|0(hidden)"),
    ],
)
def test_formatting_keeps_each_word_with_its_span(text, marked, expected):
    assert expected in html(text, *marked)


@settings(derandomize=True, deadline=None, max_examples=300, database=None)
@given(markdown)
def test_no_letter_is_lost_and_no_tag_is_the_users(text):
    written = html(text)
    shown = unescape(re.sub(r'<li value="(\d+)">|<[^>]*>', lambda tag: tag[1] or "", written))
    assert [*filter(str.isalnum, shown)] == [*filter(str.isalnum, text)]
    assert not re.search(r"<(a|b|img)[ >]", written)


def test_a_passage_is_folded_between_words_and_around_its_marks():
    text = "before " * 50 + "the source" + " after" * 50
    runs = excerpts(text, [(350, 360, 0), (354, 360, 2)])
    assert [far for far, _ in runs] == [True, False, True]
    assert "".join(piece for _, pieces in runs for piece, _ in pieces) == text
    (before, _), *marked, (after, _) = runs[1][1]
    assert marked == [("the ", [0]), ("source", [0, 2])]
    assert ({*before.split()}, {*after.split()}) == ({"before"}, {"after"})


def test_words_cut_out_of_emphasis_lose_its_stars_and_no_others():
    assert (
        unstarred("Team** costs 2**3, or 2 ** 3, a **month")
        == "Team costs 2**3, or 2 ** 3, a month"
    )


def test_most_letters_set_the_direction():
    assert (direction("Falcon هو أقدم قارب"), direction("متحف means a museum")) == ("rtl", "ltr")
