"""Sentences and words as character spans: slices of the original, in whole grapheme clusters."""

from collections.abc import Iterator

import regex

Span = tuple[int, int]

_LINE = regex.compile(r"[^\n\r\v\f\x85\u2028\u2029]+")
# A space that carries a combining mark is a visible character, so it counts as ink.
_INK = regex.compile(r"(?:(?!\s(?![\p{GCB=Extend}\p{GCB=SpacingMark}\u200d]))\X)+")
_STOP = regex.compile(r"""(?:(?=[\p{Sentence_Terminal}…])\X)++(?:(?=[\p{Pe}\p{Pf}"'])\X)*+""")
_NEXT = regex.compile(r"\s*+(\w++|.?)")
_TITLE = regex.compile(
    r"(?<=(?<!\w)(?:\p{Lu}|\p{L}\.\p{L}|Mrs?|Ms|Dr|Prof|Rev|Hon|Gen|Col|Capt|Lt|Sgt|Gov|Sen|Rep"
    r"|St|Mt|Ft|Jr|Sr|Inc|Ltd|Co|Corp|Bros|Ph\.D|vs?|cf|al))"
)
_BEFORE_NUMBER = regex.compile(
    r"(?<=(?<!\w)(?i:nos?|vol|fig|eq|art|ch|sec|pp?|ca?|[bdr]|approx|est"
    r"|jan|feb|mar|apr|jun|jul|aug|sept?|oct|nov|dec))"
)
# A German day or ordinal, and abbreviations in other languages, none of which English has.
_GOES_ON = regex.compile(
    r"(?<=(?<!\w)(?:z(?=\. B\.)|z\. B|d\. h|bzw|ggf|inkl|zzgl|Nr|Sra|Dra|Mme|ул"
    r"|(?:vom|zum|de[mnrs]) \d\d?))"
    r"|(?<=\b\d\d?)\. (?:Januar|Februar|März|Mai|Ju[nl]i|Oktober|Dezember)\b"
    r"|(?<=(?<!\w|I )[AaIi]m \d\d?)"
)
_OPENERS = frozenset(
    {"The", "This", "These", "That", "There", "It", "He", "She", "They", "We", "In", "However"}
)

_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Line_Break=Complex_Context}"
_LETTERS = rf"(?:(?=[\p{{L}}\p{{N}}_])(?![{_UNSPACED}])\X)++"
_WORD = regex.compile(
    rf"""
    (?:\p{{Lu}}\.){{2,}}(?![\p{{M}}\u200d])                           # U.S.
    | {_LETTERS} (?:(?:['’]|(?<=\d)[.,:](?=\d)) {_LETTERS})*         # don't, 3.5, 1,000
    | (?:(?=[\p{{Katakana}}ー])\X)++ | (?:(?=\p{{Hiragana}})\X)++
    | (?:(?=[เ-ไເ-ໄ])\X)? (?=\p{{Line_Break=Complex_Context}})\X     # a Thai or Lao consonant
      (?:(?=[ะาๅๆະາ])\X)*                                           # with its vowels
      (?:(?=[ก-ฮກ-ຮ](?![\p{{M}}\u200dะาำอະາຳ]))\X){{0,2}}               # and its bare finals
    | (?=[\p{{L}}\p{{N}}\p{{So}}])\X                                  # an ideograph, an emoji
    | \X(*SKIP)(*FAIL)
    """,
    regex.VERBOSE,
)


def sentence_spans(text: str) -> tuple[Span, ...]:
    """The sentences of `text`, in order, which hold everything but the white space between them.

    A line break always ends a sentence. So does a stop, except inside a word or number ("3.5"),
    before a lower-case letter, or after an initial or a title ("U.S. Navy", "St. Louis").
    """
    spans: list[Span] = []
    for line in _LINE.finditer(text):
        start = line.start()
        for end in (*_sentence_ends(text, *line.span()), line.end()):
            if ink := _matches(_INK, text, (start, end)):
                spans.append((ink[0][0], ink[-1][1]))
            start = end
    return tuple(spans)


def word_spans(text: str) -> tuple[Span, ...]:
    """The words of `text`, in order, without the punctuation around them.

    Where a script has no spaces, a word is one ideograph, a run of one kana script, or roughly
    a Thai syllable. Every sentence has a word: failing letters, its punctuation serves.
    """
    return tuple(word for sentence in sentence_spans(text) for word in words_in(text, sentence))


def words_in(text: str, sentence: Span) -> list[Span]:
    """The words of one sentence."""
    return _matches(_WORD, text, sentence) or _matches(_INK, text, sentence)


def _matches(pattern: "regex.Pattern[str]", text: str, within: Span) -> list[Span]:
    return [match.span() for match in pattern.finditer(text, *within)]


def _sentence_ends(text: str, start: int, end: int) -> Iterator[int]:
    for stop in _STOP.finditer(text, start, end):
        following = _NEXT.match(text, stop.end(), end)
        assert following is not None
        word, spaced = following[1], following.start(1) > stop.end()
        if stop[0][0] in ".!?…" and (not spaced or word[:1].islower()):
            continue
        if stop[0] == ".":
            if _TITLE.match(text, stop.start()) and word not in _OPENERS:
                continue
            if _GOES_ON.match(text, stop.start()):
                continue
            if _BEFORE_NUMBER.match(text, stop.start()) and word[:1].isdigit():
                continue
        yield stop.end()
