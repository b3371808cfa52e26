"""A text's words without case, accents or punctuation. Every comparison of words starts here."""

import unicodedata

import regex

UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_WORD = regex.compile(
    rf"""(?V1x)
    (?=[{UNSPACED}]) \X                      # one character, where a script has no spaces
    | (?: (?<!\S) - )? \d+ (?: [.,] \d+ )*    # -3.5
    | [[\p{{L}}\p{{M}}]--[{UNSPACED}]]+ (?: [+\#]+ (?!\w) )?    # word, C++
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
# Arabic joins "the" to its noun, and any "and", "with", "like" or "for" to that. A noun may
# itself begin as the article does, and then loses that too, with or without one.
_ARABIC_ARTICLE = regex.compile(r"\b[وف]?(?:[بك]?ال|لل)(?:ال)?(?=\p{Arabic}{2})")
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
    """Split into words, without case, accents, punctuation, or English or Arabic articles."""
    plain = _OPTIONAL_MARKS.sub("", unicodedata.normalize("NFKD", text).casefold())
    plain = _ARABIC_ARTICLE.sub("", plain)
    plain = unicodedata.normalize("NFC", _NOT_SPOKEN.sub("", plain.replace("−", "-")))
    words = [_NUMERALS.get(word, word) for word in _WORD.findall(plain)]
    # An article that ends the text is a name, as in "vitamin A".
    return [word for word in words[:-1] if word not in ARTICLES] + words[-1:] or plain.split()


def count_words(text: str) -> int:
    """Where a script has no spaces, two characters count as a word. So does a joined article."""
    unspaced = len(regex.findall(f"[{UNSPACED}]", text)) // 2
    return len(text.split()) + unspaced + len(_ARABIC_ARTICLE.findall(text))
