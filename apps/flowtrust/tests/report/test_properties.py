"""Any Unicode passes through the prompt, the spans and the report, and stays text."""

from html.parser import HTMLParser

from flowtrust.report.shading import Shading
from hypothesis import given, settings
from hypothesis import strategies as st

AWKWARD = [
    "<b>",
    "</style>",
    "&lt;",
    '"',
    "{{ 1 }}",
    "<|end|>",
    "\r\n",
    "\u202e",
    "\u0301",
    " ",
    "🙂",
]
texts = st.lists(st.text(max_size=8) | st.sampled_from(AWKWARD), max_size=6).map("".join)
filled = texts.filter(str.strip)


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)

    def handle_data(self, data):
        self.text += data


@settings(derandomize=True, deadline=None, max_examples=60, database=None)
@given(filled, texts, filled, st.none() | texts)
def test_any_text_reaches_the_report_whole_and_never_as_markup(
    assessor, question, first, second, answer
):
    question, passages = f"{question}<blink>", [first, f"<blink>{second}"]
    [verdict] = assessor.assess_at((question, passages, answer), [0.4])
    for span in verdict.evidence:
        assert span.text == passages[span.passage][span.start : span.end]

    if answer is None or verdict.sentences:
        text = verdict.answer if answer is None else verdict.sentences[0].text
        verdict = verdict if answer is None else verdict.following(verdict.sentences[0])
        shading = Shading(text, verdict.view)
        assert "".join(piece.text for piece in shading.answer) == text
        for at, passage in enumerate(passages):
            rows = (row for row in shading.stretches() if row.passage == at)
            drawn = "".join(piece.text for row in rows for piece in row.pieces)
            assert "".join(drawn.split()) == "".join(passage.split())

    page = Page(verdict._repr_html_())
    assert "blink" not in page.tags
    assert question in page.text
    assert verdict.to_html().encode()
