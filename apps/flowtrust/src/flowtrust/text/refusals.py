"""An answer's words, however they were spelt, and the phrases that decline to answer."""

import unicodedata

import regex

_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_WORD = regex.compile(
    rf"""(?V1x)
    (?=[{_UNSPACED}]) \X                      # one character, where a script has no spaces
    | (?: (?<!\S) - )? \d+ (?: [.,] \d+ )*    # -3.5
    | [[\p{{L}}\p{{M}}]--[{_UNSPACED}]]+ (?: [+\#]+ (?!\w) )?    # word, C++
    | \p{{So}}
    """
)
# Accents that writers leave out, as opposed to the vowel signs of Thai or Devanagari.
_OPTIONAL_MARKS = regex.compile(r"(?<=[\p{Latin}\p{Greek}\p{Arabic}\p{Hebrew}])\p{M}+")
_NOT_SPOKEN = regex.compile(
    r"""(?x)
    ['’]s\b | ['’]
    | (?<=\d) (?: ,(?=\d{3}\b) | (?:st|nd|rd|th)\b )    # 1,000 and 4th
    | (?<=\b\p{L}) \. (?=\p{L}\b)                       # U.S.
    """
)
_NUMERALS = {
    word: str(number)
    for words in (
        "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen "
        "fifteen sixteen seventeen eighteen nineteen twenty",
        "zeroth first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth",
    )
    for number, word in enumerate(words.split())
}
ARTICLES = {"a", "an", "the"}


def plain_words(text: str) -> list[str]:
    """Split into words, without case, accents, punctuation or English articles."""
    plain = _OPTIONAL_MARKS.sub("", unicodedata.normalize("NFKD", text).casefold())
    plain = unicodedata.normalize("NFC", _NOT_SPOKEN.sub("", plain.replace("−", "-")))
    words = [_NUMERALS.get(word, word) for word in _WORD.findall(plain)]
    # An article that ends the text is a name, as in "vitamin A".
    return [word for word in words[:-1] if word not in ARTICLES] + words[-1:] or plain.split()


_SOURCE = r"(?:context|passages?|text|documents?|article|information|question)"
_TOLD = (
    r"(?:explicitly |directly |clearly )?"
    r"(?:mentioned|stated|specified|given|provided|known|available|found|answerable|applicable)"
)
_REFUSAL = regex.compile(
    "|".join(
        [
            r"^(?:(?:it|this|that|answer) (?:is )?)?(?:unknown|unclear|unspecified|unanswerable"
            rf"|none|n a|no answer(?: present)?|no idea|not sure|not (?:in {_SOURCE}|{_TOLD}))"
            rf"(?:$| here$| (?:in|from|by|based on) (?:\w+ ){{0,2}}{_SOURCE}\b)",
            rf"\b(?:is not|isnt|are not|arent) {_TOLD}(?:$| in (?:\w+ )?{_SOURCE}\b)",
            r"(?:^|\bi )(?:do not|dont) know(?:$| answer| wh| how| that| from| based)",
            r"\b(?:i|im) (?:am )?(?:cannot|cant|can not|unable to|not sure|have no idea)"
            r"(?:$| answer| tell| say| find| determine| provide| wh| how)",
            r"\b(?:cannot|cant|can not) be (?:answered|determined)\b",
            rf"\b{_SOURCE} (?:\w+ )?(?:does not|doesnt|do not|dont) (?:\w+ly )?"
            r"(?:say|mention|state|specify|provide|contain|give|tell|answer)\b",
            r"(?:^|\bthere (?:is )?|\bi (?=do))(?:no|not enough|insufficient|(?:do not|dont) have"
            r"(?: enough)?) (?:information|mention|answer)\b",
            r"^(?:no lo se|no se|desconocido|unbekannt|ich weiss (?:es )?nicht|je ne sais pas"
            r"|inconnu|(?:я )?не знаю|неизвестно|(?:我 )?不 知 道|未 知|لا اعرف|غير معروف)$",
        ]
    )
)


def is_refusal(text: str) -> bool:
    """Whether the text declines to answer, as "unknown" and "it isn't mentioned" do.

    Covers English, and the barest phrases of six other languages. An empty text is no refusal.
    """
    return _REFUSAL.search(" ".join(plain_words(text))) is not None
