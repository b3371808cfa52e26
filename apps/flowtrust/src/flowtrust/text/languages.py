"""Which language a text is in. Text in the Latin script is English unless it clearly is not."""

from collections import Counter
from collections.abc import Sequence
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
        "to by at after than more if be but only into all isn aren doesn didn own each",
    )
)
_ALSO_FOREIGN = {"to", "by", "is"}  # as common in Czech, Polish or Hungarian
_OPENS_ENGLISH = regex.compile(r"(?:Who|What|Which|When|Where|Why|How|The) ")
# German nouns have capitals too, which leaves little of a short text but these.
_GERMAN = frozenset(regex.split(" ", "der die das und ist wurde von mit ein eine nicht im den"))
# lingua takes the terms of science and software for the first two, and Indonesian for the third.
_LEFT_OUT = {Language.LATIN, Language.ESPERANTO, Language.MALAY}
_BETWEEN_CELLS = regex.compile(r"[|\t]|: ")
_SAMPLE = 4000  # characters
_TELLING = 40  # letters, with fewer of which an answer may be just a name or a unit
# For texts too short for lingua: common words that English does not have, nor borrow.
_SIGNS = {
    name: regex.compile(rf"(?i)(?<![\w./-])(?:{words})(?=$|[\s,?!]|\.(?!\w))|{marks}")
    for name, words, marks in (
        (
            "German",
            "ist|sind|nicht|und|wird|wurde|für|ich|kann|darf|nur|nein|eine?|keine?|wann|wie|wer"
            "|gibt|noch|auch|bitte|kostet|welche[rs]?|warum|habe|haben",
            "ß",
        ),
        (
            "Spanish",
            "sí|qué|una|tiene|puede|puedo|según|todavía|pero|muy|también|tengo|cuánto",
            "[¿¡]",
        ),
        (
            "French",
            "(?<=['’])est|(?-i:est)(?= \\p{Ll})|sont|oui|une|vous|je|dans|avec|pourquoi"
            "|combien|quand|quel(?:le)?s?|peut|qui|(?-i:le|les|du)(?= (?-i:\\p{Ll}))",
            r"\b(?:qu|j|n)['’](?-i:\p{Ll})|\p{L}-(?:ils?|elles?|ce|je|vous)\b",
        ),
        (
            "Portuguese",
            "não|uma|você|foi|é|quanto|quantas|qual(?= \\p{L})|quem|quando|posso|pode"
            "|tenho|meu|minha",
            r"(?-i:\b\p{Ll}+(?:ção|ções))",
        ),
        ("Swahili", "kwa|katika|kwamba|lakini|kuwa|hiyo|hii|kila|kwenye|hakuna", r"\bn[ai] ku\w"),
    )
}
_ROMANCE = {
    Language.SPANISH,
    Language.PORTUGUESE,
    Language.FRENCH,
    Language.ITALIAN,
    Language.CATALAN,
}
_BY_SCRIPT = {
    "Cyrillic": Language.all_with_cyrillic_script(),
    "Arabic": Language.all_with_arabic_script(),
}


def language_for(question: str, passages: Sequence[str], answer: str = "") -> str:
    """The one language in which to check a whole answer, such as "German" or "Japanese".

    It is that of the question and the answer together, or, if they are in English, that of the
    passages. Leave out an answer that has yet to arrive.
    """
    sample = " ".join(text[: _SAMPLE // len(passages) + 40] for text in sorted(set(passages)))
    texts = [f"{question[: _SAMPLE // 2]} {answer}", sample]
    if sum(map(str.isalpha, answer)) > _TELLING:
        texts.insert(1, answer)  # lest a long English question hide it
    return next((name for name in map(language_of, texts) if name != "English"), "English")


def language_of(text: str) -> str:
    """Such as "Spanish", "Japanese" or, for a rarer script, "the Thai script"."""
    name, sample = _roughly(text), text[:_SAMPLE]
    if name == "English":
        return _by_signs(_running_text(sample)) or name
    if name in {language.name.title() for language in _ROMANCE}:
        return (
            _romance_detector().compute_language_confidence_values(sample)[0].language.name.title()
        )
    script = name.removeprefix("the ").removesuffix(" script")
    if script in ("Han", "Hiragana", "Katakana"):
        kana, han = (len(regex.findall(x, sample)) for x in (r"[\p{Hira}\p{Kana}]", r"\p{Han}"))
        return "Japanese" if kana > han / 10 else "Chinese"
    if script not in _BY_SCRIPT:
        return name
    words = " ".join(regex.findall(rf"[\p{{{script}}}\p{{M}}]+", sample))
    best = _detector(script).compute_language_confidence_values(words)[0]
    commonest = "Russian" if script == "Cyrillic" else "Arabic"
    return best.language.name.title() if best.value >= 0.9 else commonest


def _roughly(text: str) -> str:
    """The script, or if that is Latin, the language by its running words."""
    sample = text[:_SAMPLE]
    scripts = Counter(letter.lastgroup for letter in _LETTER.finditer(sample))
    latin = scripts.pop("Latin", 0)
    if scripts.total() > latin / 4:
        return f"the {scripts.most_common(1)[0][0]} script".replace("the other", "another")
    words = _WORD.findall(_running_text(sample))
    distinct = " ".join(dict.fromkeys(words))
    # Without accents, a few rare English words can look like any language.
    accents = sum(not word.isascii() for word in words)
    accented = accents > len(words) / 20
    english_share, shortest, sure = (0.2, 12, 0.4) if accented else (0.1, 36, 0.9)
    telling = _ENGLISH - _ALSO_FOREIGN if accented and accents > 1 else _ENGLISH
    english = sum(word in telling for word in words) + bool(_OPENS_ENGLISH.match(sample))
    if english >= english_share * len(words):
        return "English"
    if len(distinct) >= shortest:
        best = _detector().compute_language_confidence_values(distinct)[0]
        if best.value >= sure:
            return best.language.name.title()
    return "German" if len(_GERMAN.intersection(words)) > 1 else "English"


def _running_text(text: str) -> str:
    """Of a table or a record, only the long cells. Short ones are mostly names, from anywhere."""
    if len(_BETWEEN_CELLS.findall(text)) < 6:
        return text
    cells = (cell for line in text.splitlines() for cell in _BETWEEN_CELLS.split(line))
    return "\n".join(cell for cell in cells if len(regex.findall(r"\p{L}{2,}", cell)) > 5)


def _by_signs(text: str) -> str | None:
    """The language of a text that has no more than a few common words to tell it by."""
    words = regex.findall(r"\p{L}+", text.lower())
    signs = {name: len(pattern.findall(text)) for name, pattern in _SIGNS.items()}
    best = max(signs, key=signs.__getitem__)
    english = sum(word in _ENGLISH for word in words)
    return best if signs[best] > max(english, len(words) // 16) else None


@cache
def _romance_detector() -> LanguageDetector:
    """The low-accuracy models take these for one another."""
    return LanguageDetectorBuilder.from_languages(*_ROMANCE).build()


@cache
def _detector(script: str = "Latin") -> LanguageDetector:
    """The low-accuracy models load in a tenth of the others' time and memory."""
    languages = _BY_SCRIPT.get(script, Language.all_with_latin_script() - _LEFT_OUT)
    return LanguageDetectorBuilder.from_languages(*languages).with_low_accuracy_mode().build()
