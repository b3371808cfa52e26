"""Cuts an answer into parts by its Markdown: sentences, list items, headings, rows and code."""

from typing import Literal, NamedTuple, TypeAlias

import regex

from flowtrust.text.citations import Sources
from flowtrust.text.sentences import LONGEST, MONTH, THOUGHTS_END, Sentences
from flowtrust.text.tape import Tape, Waiting, in_line, is_blank

Form: TypeAlias = Literal["prose", "item", "heading", "header", "row", "code"]

_BULLET = regex.compile(r"[-*+•◦▪‣●·–]|>+|[a-z][.)]|\((?:[a-z]|[ivx]{2,4})\)|[ivx]{2,4}[.)]|\[x\]")
_NUMBER = regex.compile(r"\(?([0-9٠-٩]{1,3})[.)]")
# Chinese and Japanese put no space after a marker. "1、2号线" and "一、二月" are no items.
_TIGHT_MARKER = regex.compile(
    r"(?:[・①-⑳]|（\d{1,2}）|\d{1,2}[、．.）]|[一二三四五六七八九十]、) ?"
    r"(?![一二三四五六七八九十])[\p{Han}\p{Hiragana}\p{Katakana}]"
)
_OPENED = regex.compile(r"(?i)</?think|<pre\b|<code\b")
_RULE = regex.compile(r"[-|:=*_+\s]{3,}")


class Part(NamedTuple):
    start: int
    end: int
    form: Form


class Layout:
    """Reads a tape, and adds to `parts` each part as soon as its end is certain."""

    def __init__(self, tape: Tape, sources: Sources) -> None:
        self.parts: list[Part] = []
        self.unclosed = False  # within a code fence or a think block
        self._tape = tape
        self._sentences = Sentences(tape, sources)
        self._number = 0  # of the latest numbered item
        self._in_table = False
        self._begun = False
        self._may_be_thinking = True

    def read(self) -> Waiting[None]:
        position = yield from self._after_thinking()
        while True:
            position = yield from self._tape.skip(position, str.isspace)
            if not (yield from self._tape.at(position)):
                return
            after = yield from self._after_lone_tag(position)
            position = after or (yield from self._line(position))

    def _after_thinking(self) -> Waiting[int]:
        tape = self._tape
        position = yield from tape.skip(0, lambda c: c.isspace() or c == "\ufeff")
        for tag in "think>", "thinking>":
            if (yield from tape.has(position, f"<{tag}")):
                while not (yield from tape.has(position, f"</{tag}")):
                    if not (yield from tape.at(position)):
                        self.unclosed = True
                        return position
                    position += 1
                return position + len(tag) + 2
        return position

    def _after_lone_tag(self, start: int) -> Waiting[int]:
        """The end of a "</think>" whose opening tag was in the prompt, or 0 if this is none.

        What came before it is dropped, so a tag that may be a quotation does not count: it must
        be the first, be outside code, and begin a line or follow a line's last sentence.
        """
        tape = self._tape
        if not self._may_be_thinking or not (tag := (yield from tape.match(start, THOUGHTS_END))):
            return 0
        self._may_be_thinking = False
        before, end = tape.text(0, start), start + len(tag)
        line = before.rpartition("\n")[2]
        following = yield from tape.at((yield from tape.skip(end, is_blank)))
        if line:
            is_placed = not in_line(following) and not regex.match(r"\s|>", line)
        else:
            is_placed = not regex.match(r"[\p{Ll},.:;)\"'”’]", following)
        if not is_placed or before.count("`") % 2 or _OPENED.search(before):
            return 0
        if (yield from tape.at((yield from tape.skip(end, str.isspace)))):  # else it was the answer
            self.parts, self._number, self._in_table, self._begun = [], 0, False, False
        return end

    def _line(self, start: int) -> Waiting[int]:
        tape = self._tape
        position, form = yield from self._after_markers(start)
        if rule := (yield from self._rule(position)):
            return position + len(rule)
        if (yield from tape.has(position, "```")) or (yield from tape.has(position, "~~~")):
            line = yield from tape.run(position, in_line, LONGEST)
            # With more than a language after it, the fence is around code within a line.
            if fence := regex.fullmatch(r"(`{3,}+|~{3,}+) ?[^\s`]*+(?: \w+=\S+)*\s*", line):
                return (yield from self._code(position + len(line), fence[1]))
        if self._in_table or (yield from tape.has(position, "|")):
            line = yield from tape.run(position, in_line, LONGEST)
            if "|" in line and len(line) < LONGEST:
                return (yield from self._row(position, position + len(line)))
            form = "row" if "|" in line else form
        self._in_table = form == "row"
        while in_line((yield from tape.at(position))):
            end = yield from self._sentences.end(position, wraps=form in ("prose", "item"))
            text = tape.text(position, end)
            if form == "prose" and "|" in text and (yield from self._is_header(end)):
                form, self._in_table = "header", True
            if ": 1. " in text:
                self._number = 1
            self._add(position, end, form)
            position = yield from tape.skip(end, is_blank)
            if after := (yield from self._after_lone_tag(position)):
                return after
            digits = yield from tape.run(position, str.isdecimal, 2)
            is_next = digits and (form == "item" or int(digits) == self._number + 1)
            if is_next and (yield from tape.has(position + len(digits), ". ")):
                position = yield from tape.skip(position + len(digits) + 1, is_blank)
                self._number = int(digits)
        return position

    def _after_markers(self, position: int) -> Waiting[tuple[int, Form]]:
        """Skip the bullets, numbers, quote signs and heading signs that begin a line."""
        tape = self._tape
        form: Form = "prose"
        while True:
            word = yield from tape.run(position, lambda c: not c.isspace(), 7)
            after = yield from tape.skip(position + len(word), is_blank)
            if regex.fullmatch("#{1,6}", word):
                form = "heading"
            elif word.startswith("•"):
                form, after = "item", (yield from tape.skip(position + 1, is_blank))
            elif marker := (yield from tape.match(position, _TIGHT_MARKER)):
                form, after = "item" if form == "prose" else form, position + len(marker) - 1
            elif (yield from tape.has(position, "[ ] ")):
                after = yield from tape.skip(position + 3, is_blank)
            elif (yield from self._is_marker(word, after)):
                form = "item" if form == "prose" and word[0] != ">" else form
            else:
                return position, form
            position = after

    def _is_marker(self, word: str, after: int) -> Waiting[bool]:
        """Tell the "2." of a list from the "42." that is the answer."""
        match = _NUMBER.fullmatch(word)
        if not match and not _BULLET.fullmatch(word):
            return False
        end = yield from self._sentences.after_marks(after)
        end = yield from self._tape.skip(end, is_blank)
        has_text = in_line((yield from self._tape.at(end)))
        if not match:
            return has_text or not word[0].isalpha()
        number = int(match[1])
        month = MONTH.fullmatch((yield from self._tape.run(after, str.isalpha, 10)))
        if month and word.endswith(".") and (number != self._number + 1 or not month["english"]):
            return False  # "3. Oktober"
        if has_text:
            is_marker = self._begun or number < 10
        elif self._number:
            is_marker = number == self._number + 1
        else:
            end = yield from self._tape.skip(end, str.isspace)
            is_marker = number == 1 and (self._begun or bool((yield from self._tape.at(end))))
        self._number = number if is_marker else self._number
        return is_marker

    def _rule(self, start: int) -> Waiting[str]:
        """The rest of the line if it is a rule, such as "---" or "|:-|-:|"."""
        run = yield from self._tape.run(start, "-|:=*_+ \t".__contains__, LONGEST)
        is_rule = _RULE.fullmatch(run) and not in_line((yield from self._tape.at(start + len(run))))
        return run if is_rule else ""

    def _is_header(self, end: int) -> Waiting[bool]:
        rule = yield from self._rule((yield from self._tape.skip(end, str.isspace, 20)))
        return "|" in rule and "-" in rule

    def _row(self, start: int, end: int) -> Waiting[int]:
        # A rule under a later row is a border, and must not hide that row from checking.
        is_first = not self._in_table or self._tape.text(max(0, start - 2), start) == "\n\n"
        is_header = is_first and (yield from self._is_header(end))
        end = yield from self._sentences.after_marks(end)
        self._add(start, end, "header" if is_header else "row")
        self._in_table = True
        return end

    def _code(self, start: int, fence: str) -> Waiting[int]:
        tape = self._tape
        end = start
        while True:
            position = yield from tape.skip(end, str.isspace)
            line = yield from tape.run(position, in_line, LONGEST)
            if not line or (line.startswith(fence) and not line.rstrip().strip(fence[0])):
                self._add(start, end, "code")
                self.unclosed = not line
                return position + len(line)
            if len(line) == LONGEST:
                line = line.rsplit(" ", 1)[0]
            if position + len(line) - start > LONGEST:
                self._add(start, end, "code")
                start = position
            end = position + len(line)

    def _add(self, start: int, end: int, form: Form) -> None:
        text = self._tape.text(start, end)
        if stripped := text.strip():
            start += len(text) - len(text.lstrip())
            self.parts.append(Part(start, start + len(stripped), form))
            self._begun = True
