"""Markdown as HTML that keeps track of where each run of text came from.

Only tags of our own are written. HTML, links and images stay as the text that spells them, so
nothing is run, fetched or hidden from the reader.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token
from markupsafe import Markup

from flowtrust.report.excerpting import cut, direction

_AS_TEXT = ["link", "image", "autolink", "reference", "entity", "code", "lheading", "text_join"]
_PARSER = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"])
_PARSER.disable(_AS_TEXT)
_LOOSE_STARS = re.compile(r"(?<=\S)\*{2,3}(?![\w*(])|(?<![\w*)])\*{2,3}(?=\S)")
_PRODUCT = re.compile(r"(?a)(?<=[\w)])\*+(?=[\w(])")


def _product(state: StateInline, silent: bool) -> bool:
    """The stars of "2*3*4" stay, or it would read as 234."""
    if stars := _PRODUCT.match(state.src, state.pos):
        state.pending += "" if silent else stars[0]
        state.pos = stars.end()
    return stars is not None


_PARSER.inline.ruler.before("emphasis", "product", _product)


def formatted(
    text: str, spans: Sequence[Any], wrap: Callable[[str, int], str], shift: int | None = None
) -> Markup:
    """`wrap(piece, index)` gives the HTML of each piece of `text` that is in one of the `spans`.

    With `shift`, the text is one sentence that begins there, and only its words are formatted.
    """
    marks = [(span.start, span.end, at) for at, span in enumerate(spans)]

    def write(run: str, start: int) -> Markup:
        pieces = cut(run, marks, start + (shift or 0))
        return Markup().join(wrap(piece, over[0]) if over else piece for piece, over in pieces)

    writer = _Writer(text, write)
    tokens = _PARSER.parse(text) if shift is None else _PARSER.parseInline(text)
    html = Markup().join(writer.html(tokens))
    # Markdown drops some words, such as cells past a table's last column.
    if writer.letters < _letters(text):
        return Markup('<span class="ft-text">{}</span>').format(write(text, 0))
    return html


def unstarred(words: str) -> str:
    """Words that were cut out of a sentence may hold one half of its emphasis."""
    return _LOOSE_STARS.sub("", words)


class _Writer:
    """The parser gives no offsets within a line, so each run is looked for after the last."""

    def __init__(self, text: str, write: Callable[[str, int], Markup]) -> None:
        self.letters = 0
        self._text, self._write, self._at = text, write, 0
        self._lines = [0, *(line.end() for line in re.finditer(r"\r\n?|\n", text))]

    def html(self, tokens: Sequence[Token]) -> Iterator[str]:
        for token, following in zip(tokens, [*tokens[1:], None], strict=False):
            if token.map:
                self._at = max(self._at, self._lines[token.map[0]])
            if token.type == "inline":
                yield from self.html(token.children or [])
            elif token.type == "fence":
                yield Markup("<small>{}</small><pre>").format(self._run(token.info.strip()))
                yield Markup("\n").join(map(self._run, token.content.splitlines()))
                yield Markup("</pre>")
            elif token.type == "code_inline":
                yield Markup("<code>{}</code>").format(self._run(token.content))
            elif token.tag in ("br", "hr"):
                yield Markup(f"<{token.tag}>")
            elif not token.tag:
                yield self._run(token.content)
            elif not token.hidden:
                yield self._tag(token, following.content if following else "")

    def _tag(self, token: Token, content: str) -> Markup:
        tag = "h4" if token.type.startswith("heading") else token.tag
        if token.nesting < 0:
            return Markup(f"</{tag}>")
        if tag == "li" and token.info:
            self._run(token.info)
            return Markup('<li value="{}">').format(token.info)
        return Markup(f'<{tag} dir="{direction(content)}">' if tag in ("p", "h4") else f"<{tag}>")

    def _run(self, run: str) -> Markup:
        self.letters += _letters(run)
        start = self._text.find(run, self._at)
        if start < 0:  # the parser changed it, as it does a line break within code
            return self._write(run, self._at)
        self._at = start + len(run)
        return self._write(run, start)


def _letters(text: str) -> int:
    return sum(map(str.isalnum, text))
