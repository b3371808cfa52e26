"""A statement without its Markdown and citation marks, with each character's origin."""

from dataclasses import dataclass

import regex

from flowtrust.text.citations import UNBRACKETED, Mark, Sources, mentions, name_in

DIRECTIONS = "\u200e\u200f\u061c\u202c\u2069"  # unseen, and found after right-to-left text
STRUCK = regex.compile(
    r"~~[^\s~](?:(?:[^~\r\n]|~[^~\r\n]){0,300}[^\s~])?~~"
    r"|(?i:<(?:s|del|strike)>[^<\r\n]{0,300}</(?:s|del|strike)>)|(?:.\u0336){1,300}"
)
TARGET = regex.compile(r'\((?P<url>(?:[^()\s]|\([^()\s]{0,80}\)){1,2000})(?: "[^"\r\n]{0,200}")?\)')
_IN_URL = r"[^\s<>()\[\]\"`|\ue200-\ue202\u3000-\u303f\uff00-\uff20“”]"
URL = regex.compile(
    rf"(?i)(?<![a-z0-9])(?:(?:https?|ftp)://|mailto:|www\.)(?:{_IN_URL}|\({_IN_URL}*+\))+"
    r"(?<![.,;:!?*_~'’])"
)
_ANCHOR = regex.compile(r"""(?i)<a [^<>]*?\bhref=["'](?P<url>[^"'<>]++)["'][^<>]*+>|</a>""")
_IDENTIFIER = regex.compile(r".*\.\w{2,4}|\S*\d\S*")  # mills.pdf, doc-7
_LITERAL = regex.compile(
    r"\\(?P<kept>[*_`|#$~.])|(?<!`)(?P<ticks>`++)(?P<kept>.+?)(?<!`)(?P=ticks)(?!`)"
)
_BRACKETED = regex.compile(
    r"(?P<label>\[\[[^\[\]]*+\]\]|\[[^\[\]]*+\])"
    rf"(?:{TARGET.pattern})?|(?P<label>\([^()\[]*+\)|【[^【】]*+】|（[^（）]*+）"
    r"|［[^［］]*+］|〔[^〔〕]*+〕)"
)
_INDEXED = regex.compile(r"(?r)(?:\b[a-z]|[a-z]_[a-z]+)\Z")  # a[1], row_ids[1]
_BEFORE_VALUE = regex.compile(r"(?r)(?:\b[a-z]|(?:\b(?:is|are|returns)|=) )\Z")  # x = [1, 2]
_EMPHASIS = regex.compile(
    r"(?<![A-Za-z0-9*])(?P<sign>\*{1,3}+)(?=[^\s*]).+?(?<=[^\s*])(?P<sign>\*{1,3}+)(?![A-Za-z0-9])"
    r"|(?<!\w)(?!__[a-z]+__)(?P<sign>_{1,3}+)(?=[^\s_]).+?(?<=[^\s_])(?P<sign>_{1,3}+)(?!\w)"
)
# Emphasis that is nested, or runs over several sentences, leaves signs without a partner.
_LEFTOVER = regex.compile(
    r"^[*_]+\d{1,2}[.)] (?=\S)"
    r"|(?<![A-Za-z0-9)*\s])\*{2,3}|(?<=\S)\*{2,3}(?![A-Za-z0-9(*])|(?<!\S)\*{2,3}(?=\S)"
    r"|^\*(?=\p{Lu})|(?<=[.!?])[*_]$|</?(?:b|i|u|em|strong)>"
    r"|<sup>(?=\ufffc)|(?<=\ufffc)</sup>"  # around a mark, but not in 10<sup>2</sup>
)
_BETWEEN_MARKS = frozenset(",;،、")
_FINAL_STOP = regex.compile(rf"(?r)[\s.。｡．।۔{DIRECTIONS}]++\Z")


@dataclass(frozen=True)
class Link:
    """Where a link leads. `start` and `end` are those of the address in the answer."""

    start: int
    end: int
    url: str


class Plain:
    """A statement's characters, with those that the models should not read taken out."""

    def __init__(self, text: str, start: int) -> None:
        self.marks: list[Mark] = []
        self.links: list[Link] = []
        self._text = text
        self._start = start
        self._kept = list(text)
        self._visible = list(text)  # code is masked here, so that nothing reads it as markup

    def strip_markup(self, sources: Sources) -> None:
        """Take out what a reader would not take as said, and collect the marks and links."""
        for match in _LITERAL.finditer(self._text):
            start, end = match.span("kept")
            self._drop(match.start(), start)
            self._drop(end, match.end())
            self._mask(start, end)
        for match in STRUCK.finditer("".join(self._visible)):
            self._hide(*match.span())
        for match in UNBRACKETED.finditer("".join(self._visible)):
            self._mark(match.start(), match.end(), name_in(match))
            self._hide(*match.span())
        self._strip_brackets(sources)
        self._find_addresses()
        for start, end, name in mentions("".join(self._visible)):
            self._mark(start, end, name)
        self.marks.sort(key=lambda mark: mark.start)
        self.links.sort(key=lambda link: link.start)
        visible = "".join(self._visible)
        for match in _EMPHASIS.finditer(visible, overlapped=True):
            for start, end in match.spans("sign"):
                self._drop(start, end)
        for match in _LEFTOVER.finditer(visible):
            self._drop(*match.span())

    def join_cells(self) -> None:
        """Turn the bars between a table row's cells into commas."""
        filled = False
        bar = None
        for position, character in enumerate(self._visible):
            if character == "|":
                self._drop(position, position + 1, with_space=True)
                bar = position if filled and bar is None else bar
            elif self._kept[position].strip():
                if bar is not None:
                    self._kept[bar] = ", "
                filled, bar = True, None

    def read(self, final_stop: bool) -> tuple[str, tuple[int, ...]]:
        """The text that is left, and the offset in the answer of each of its characters."""
        characters: list[str] = []
        origins: list[int] = []
        for origin, kept in enumerate(self._kept, self._start):
            for character in kept:
                if not character.isspace() or (characters and characters[-1] != " "):
                    characters.append(" " if character.isspace() else character)
                    origins.append(origin)
        text = "".join(characters).rstrip()
        if not final_stop and (stop := _FINAL_STOP.search(text)):
            text = text[: stop.start()]
        return text, tuple(origins[: len(text)])

    def _strip_brackets(self, sources: Sources) -> None:
        visible = "".join(self._visible)
        previous = None
        for match in _BRACKETED.finditer(visible):
            start, end = match.span()
            label_end = match.end("label")
            label = self._text[start:label_end]
            names = sources.cited(label)
            is_value = _BEFORE_VALUE if len(names) > 1 and visible[start] == "[" else _INDEXED
            if is_value.match(visible, max(0, start - 20), start) and "†" not in label:
                names = []
            for name in names:
                self._mark(start, end, name)
            if match["url"]:
                self._link(*match.span("url"))
                self._hide(label_end, end)
            # In "It is in [Oslo](…)", a passage's title is also a word of the sentence.
            is_word = (
                match["url"]
                and sources.named(label[1:-1])
                and not _IDENTIFIER.fullmatch(label[1:-1])
                and not visible[:start].rstrip().endswith((".", "(", ")"))
            )
            if names and sources.says_more(label):
                self._drop(start + 1, start + label.index("†") + 1)
            elif names and not is_word:
                if previous is not None and visible[previous:start].strip() in _BETWEEN_MARKS:
                    start = previous
                if start and visible[start - 1] + visible[end : end + 1] == "()":
                    start, end = start - 1, end + 1
                self._hide(start, end)
                previous = end
            elif match["url"]:
                self._drop(start - visible.endswith("!", 0, start), start + 1)
                self._drop(label_end - 1, end)

    def _find_addresses(self) -> None:
        """Collect the links that are HTML, and those that show their address."""
        for match in _ANCHOR.finditer("".join(self._visible)):
            if match["url"]:
                self._link(*match.span("url"))
            self._drop(*match.span())
            self._mask(*match.span())
        # What was taken out ends an address, but an escaped character does not.
        shown = (
            " " if seen == "\ufffc" and not self._text.endswith("\\", 0, at) else self._text[at]
            for at, seen in enumerate(self._visible)
        )
        for match in URL.finditer("".join(shown)):
            start, end = match.span()
            self._link(start, end)
            self._mask(start, end)
            if self._text[start - 1 : start] + self._text[end : end + 1] == "<>":
                self._kept[start - 1] = self._kept[end] = ""

    def _link(self, start: int, end: int) -> None:
        url = self._text[start:end].strip("<>").replace("\\", "")
        self.links.append(Link(self._start + start, self._start + end, url))

    def _hide(self, start: int, end: int) -> None:
        self._drop(start, end, with_space=not self._text[end : end + 1].isalnum())
        self._mask(start, end)

    def _mask(self, start: int, end: int) -> None:
        self._visible[start:end] = "\ufffc" * (end - start)

    def _mark(self, start: int, end: int, name: str) -> None:
        self.marks.append(Mark(self._start + start, self._start + end, self._text[start:end], name))

    def _drop(self, start: int, end: int, with_space: bool = False) -> None:
        while with_space and start and self._text[start - 1].isspace():
            start -= 1
        self._kept[start:end] = [""] * (end - start)
