"""The phrases that decline to answer."""

import regex

from flowtrust.text.words import plain_words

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
            r"^(?:sorry )?(?:idk|(?:i )?dunno|(?:i have )?no clue|unsure"
            r"|(?:cant|cannot) (?:say|tell)"
            r"|no (?:info|data|results?)(?: found)?|not enough (?:info|context)|beats me"
            r"|insufficient (?:info|context|data))(?: sorry)?$",
            r"^(?:keine ahnung|ni idea|aucune idee)$",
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
