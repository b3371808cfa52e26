"""A text's words, in the two forms that are compared.

`plain_words` is for deciding whether two answers are the same, so it keeps whole words in order.
`stems` is for measuring overlap. Stored calibrators read features made from it, so it must not
change.
"""

import unicodedata

import regex
from relevance_shapley import word_spans

_STEM = 5  # letters that stand in for a stem, in any language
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


def stems(text: str) -> set[str]:
    """The first five letters of each word, without case. A word with digits stays whole."""
    words = (text[start:end].casefold() for start, end in word_spans(text))
    return {word[:_STEM] if word.isalpha() else word for word in words} if text.strip() else set()


def share(words: set[str], among: set[str]) -> float:
    """The share of the letters of `words` that are in words of `among`; 0 if there are none."""
    return sum(map(len, words & among)) / max(1, sum(map(len, words)))
