"""Which language a text is in, as far as its script and its commonest words show."""

from collections import Counter

import regex

_SCRIPTS = (
    "Latin Cyrillic Greek Arabic Hebrew Han Hiragana Katakana Hangul Thai Devanagari Bengali Tamil"
)
_LETTER = regex.compile(
    "|".join([*(rf"(?P<{name}>\p{{{name}}})" for name in _SCRIPTS.split()), r"(?P<other>\p{L})"])
)
_COMMONEST = {
    "English": "the of and is was to that with for are what which who it has from by at be this",
    "Spanish": "el los las del que y es fue por una con para qué cuándo su",
    "French": "le les des du et est une dans qui pour sur été au quel quelle",
    "German": "der die das und ist wurde von mit ein eine nicht im den wann wer",
    "Italian": "il di che è della per una sono gli nel stato con",
    "Portuguese": "os da do que é em uma não foi com para dos",
    "Dutch": "het een van en werd zijn niet met voor wat wanneer",
    "Polish": "w się na jest nie z że był została oraz",
    "Turkish": "ve bir bu için ile olarak değil nedir",
    "Indonesian": "yang dan di adalah dengan untuk pada dari",
    "Vietnamese": "của và là được có những trong không",
    "Swedish": "och är att som på för av inte det",
}
_WORDS = {language: set(words.split()) for language, words in _COMMONEST.items()}
_SAMPLE = 4000  # characters


def language_of(text: str) -> str:
    """Such as "Spanish" or "the Han script". Latin text with no telling words counts as English."""
    sample = text[:_SAMPLE]
    scripts = Counter(letter.lastgroup for letter in _LETTER.finditer(sample))
    latin = scripts.pop("Latin", 0)
    if scripts.total() > latin / 4:
        return f"the {scripts.most_common(1)[0][0]} script".replace("the other", "another")
    # A capital mostly marks a name, as in "Los Angeles".
    words = [word for word in regex.findall(r"\p{L}+", sample) if word.islower()]
    counts = {name: len(own.intersection(words)) for name, own in _WORDS.items()}
    counts["English"] += 1
    return max(counts, key=counts.__getitem__)
