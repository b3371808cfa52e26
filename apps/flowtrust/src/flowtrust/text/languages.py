"""Which language a text is in. Text in the Latin script is English unless it clearly is not."""

from collections import Counter
from functools import cache

import regex
from lingua import Language, LanguageDetector, LanguageDetectorBuilder

_SCRIPTS = (
    "Latin Cyrillic Greek Arabic Hebrew Han Hiragana Katakana Hangul Thai Devanagari Bengali Tamil"
)
_LETTER = regex.compile(
    "|".join([*(rf"(?P<{name}>\p{{{name}}})" for name in _SCRIPTS.split()), r"(?P<other>\p{L})"])
)
# A word of running text has another beside it. A capital mostly marks a name, as in "Los Angeles".
_WORD = regex.compile(
    r"""(?<=\p{L}[ '’])\p{Ll}[\p{Ll}\p{M}]*+(?=$|[\s'’]|[.,;:!?)"»“”]++(?!\w))"""
    r"""|(?<=^|[\s("¿¡«„“])\p{Ll}[\p{Ll}\p{M}]*+(?= \p{L})"""
)
_ENGLISH = frozenset(
    regex.split(
        " ",
        "the and that with what which who from this these they their you your it its has have had "
        "were been would should will can does not when where how there about of is was are or for "
        "to by at after than more if be but only into all",
    )
)
# German nouns have capitals too, which leaves little of a short text but these.
_GERMAN = frozenset(regex.split(" ", "der die das und ist wurde von mit ein eine nicht im den"))
# lingua takes the terms of science and software for the first two, and stored scopes hold Malay
# as Indonesian.
_LEFT_OUT = {Language.LATIN, Language.ESPERANTO, Language.MALAY}
_SAMPLE = 4000  # characters


def language_of(text: str) -> str:
    """Such as "Spanish" or "the Han script"."""
    sample = text[:_SAMPLE]
    scripts = Counter(letter.lastgroup for letter in _LETTER.finditer(sample))
    latin = scripts.pop("Latin", 0)
    if scripts.total() > latin / 4:
        return f"the {scripts.most_common(1)[0][0]} script".replace("the other", "another")
    words = _WORD.findall(sample)
    distinct = " ".join(dict.fromkeys(words))
    # Without accents, a few rare English words can look like any language.
    accented = sum(not word.isascii() for word in words) > len(words) / 20
    english_share, shortest, sure = (0.2, 12, 0.4) if accented else (0.1, 36, 0.9)
    if sum(word in _ENGLISH for word in words) >= english_share * len(words):
        return "English"
    if len(distinct) >= shortest:
        best = _detector().compute_language_confidence_values(distinct)[0]
        if best.value >= sure:
            return best.language.name.title()
    return "German" if len(_GERMAN.intersection(words)) > 1 else "English"


@cache
def _detector() -> LanguageDetector:
    """The low-accuracy models load in a tenth of the others' time and memory."""
    languages = Language.all_with_latin_script() - _LEFT_OUT
    return LanguageDetectorBuilder.from_languages(*languages).with_low_accuracy_mode().build()
