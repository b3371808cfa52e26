"""A statement without its Markdown and citation marks, with each character's origin."""

import regex

from flowtrust.text.citations import Mark, Sources, mentions

_LITERAL = regex.compile(
    r"\\(?P<kept>[*_`|#$~.])|(?<!`)(?P<ticks>`++)(?P<kept>.+?)(?<!`)(?P=ticks)(?!`)"
)
_BRACKETED = regex.compile(
    r"(?P<label>\[\[[^\[\]]*+\]\]|\[[^\[\]]*+\])(?P<target>\((?:[^()\s]|\([^()\s]*+\))++"
    r'(?: "[^"]*+")?\))?|(?P<label>\([^()\[]*+\)|【[^【】]*+】|（[^（）]*+）)'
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
    r"|^\*(?=\p{Lu})|(?<=[.!?])[*_]$|</?(?:b|i|em|strong|sup)>"
)
_FINAL_STOP = regex.compile(r"(?r)[\s.。．।۔]++\Z")


class Plain:
    """A statement's characters, with those that the models should not read taken out."""

    def __init__(self, text: str, start: int) -> None:
        self.marks: list[Mark] = []
        self._text = text
        self._start = start
        self._kept = list(text)
        self._visible = list(text)  # code is masked here, so that nothing reads it as markup

    def strip_markup(self, sources: Sources) -> None:
        """Take out emphasis, backticks, link targets and citations, and collect the marks."""
        for match in _LITERAL.finditer(self._text):
            start, end = match.span("kept")
            self._drop(match.start(), start)
            self._drop(end, match.end())
            self._visible[start:end] = "\ufffc" * (end - start)
        self._strip_brackets(sources)
        for start, end, name in mentions("".join(self._visible)):
            self._mark(start, end, name)
        self.marks.sort(key=lambda mark: mark.start)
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
            names = sources.cited(self._text[start:label_end])
            is_value = _BEFORE_VALUE if len(names) > 1 and visible[start] == "[" else _INDEXED
            if names and not is_value.match(visible, max(0, start - 20), start):
                for name in names:
                    self._mark(start, end, name)
                if previous is not None and visible[previous:start].strip() in (",", ";"):
                    start = previous
                if start and visible[start - 1] + visible[end : end + 1] == "()":
                    start, end = start - 1, end + 1
                self._drop(start, end, with_space=not visible[end : end + 1].isalnum())
                self._visible[start:end] = "\ufffc" * (end - start)
                previous = end
            elif match["target"]:
                self._drop(start - visible.endswith("!", 0, start), start + 1)
                self._drop(label_end - 1, end)
                self._visible[label_end:end] = "\ufffc" * (end - label_end)

    def _mark(self, start: int, end: int, name: str) -> None:
        self.marks.append(Mark(self._start + start, self._start + end, self._text[start:end], name))

    def _drop(self, start: int, end: int, with_space: bool = False) -> None:
        while with_space and start and self._text[start - 1].isspace():
            start -= 1
        self._kept[start:end] = [""] * (end - start)
