"""Get statements that stand alone, from running text or from a question and its answer."""

import re

from repro.data.claims.lexicon import LISTS, MAPS, SUBORDINATE, any_of, capitalised

_BOUNDARY = re.compile(
    r"(?<=[.!?])(?<!\b[A-Z]\.)(?<!\b(?:St|Mr|Dr|Jr|Sr|No|Mt|vs|Co|Lt|ca)\.)(?<!\b[cv]\.)"
    r"(?<!\b(?:Mrs|Inc|Ltd|Gen|Col|Rev|e\.g|i\.e)\.) +(?=[A-Z\"])|\s*\n\s*"
)
_PAST = rf"(?:\b[a-z]{{2,}}[a-df-z]ed\b|{any_of(MAPS['past'].values())})"
_PARTICIPLE = rf"(?:{_PAST}|\b(?:born|known|written|found|taken|given|seen|shown|done|set)\b)"
_AUXILIARY = r"\b(?:is|are|was|were|has|have|had|can|will|does|did|do|should|must|may|would)\b"
_FINITE = re.compile(rf"{_AUXILIARY}|{any_of([*MAPS['present'].values(), *MAPS['past'].values()])}")
_MONTH = any_of(LISTS["months"])
_WHEN = r"(?:When|(?:In )?[Ww](?:hat|hich) year)"


def split_sentences(text: str) -> list[str]:
    return [part.strip() for part in _BOUNDARY.split(text) if part.strip()]


def as_statement(question: str, answer: str) -> str | None:
    """Join a question and its short answer, or return None if no rule does so grammatically."""
    asked, answer = question.strip().rstrip("? "), answer.strip(" .,")
    if (
        len(answer.split()) > 6
        or "," in asked
        or len(re.findall(r"(?i)\bwh(?:at|ich)\b", asked)) > 1
    ):
        return None
    if re.match(r"(?:The|An?) ", answer):
        answer = answer[0].lower() + answer[1:]
    text = _dated(asked, answer) or _counted(asked, answer) or _named(asked, answer)
    return capitalised(text) + "." if text else None


def _dated(asked: str, answer: str) -> str | None:
    if re.fullmatch(rf"(?:{_MONTH} )?\d{{4}}", answer):
        when = f"in {answer}"
    elif re.fullmatch(rf"(?:\d\d? {_MONTH}|{_MONTH} \d\d?,) \d{{4}}", answer):
        when = f"on {answer}"
    else:
        return None
    if SUBORDINATE.search(re.sub(_WHEN, "", asked, count=1)):
        return None
    if found := re.fullmatch(rf"{_WHEN} (was|were) (.+?) ((?:first )?{_PARTICIPLE})", asked):
        return f"{found[2]} {found[1]} {found[3]} {when}"
    verb = any_of(MAPS["past"])
    found = re.fullmatch(rf"{_WHEN} did (.+?) ({verb})(.*?)(?: in)?", asked)
    if found and len(re.findall(verb, asked)) == 1 and not re.search(r"\b(?:the|to)$", found[1]):
        return f"{found[1]} {MAPS['past'][found[2]]}{found[3]} {when}"
    return None


def _counted(asked: str, answer: str) -> str | None:
    number = rf"(?i)(?:about |over |around )?(?:\d[\d,.]*|{any_of(LISTS['numbers'][2:])})"
    if not re.fullmatch(number + "(?: million| thousand)?", answer):
        return None
    things = r"How many ((?:[A-Z]\w+ )?\w+s|people)"
    if found := re.fullmatch(rf"{things} (are|were) there(.*)", asked):
        return f"there {found[2]} {answer.lower()} {found[1]}{found[3]}"
    if found := re.fullmatch(rf"{things} (?:does|do|(did)) (.+) have", asked):
        verb = "had" if found[2] else "has" if " does " in asked else "have"
        return f"{found[3]} {verb} {answer.lower()} {found[1]}"
    if found := re.fullmatch(rf"{things} ((?:are |were )?{_PAST}.*)", asked):
        return f"{answer} {found[1]} {found[2]}"
    return None


def _named(asked: str, answer: str) -> str | None:
    opening = answer.split()[0] if answer else ""
    if not opening or opening.lower() in LISTS["prepositions"] or _FINITE.search(answer):
        return None
    if asked.split()[-1] in LISTS["prepositions"]:
        return None
    found = re.fullmatch(rf"Who ((?:was )?{_PAST} .+)", asked)
    if found and re.match(r"(?:the )?[A-Z]", answer):
        return f"{answer} {found[1]}"
    if found := re.fullmatch(r"What (is|was|are|were) ((?:the|an?) .+) (called|known as)", asked):
        return f"{found[2]} {found[1]} {found[3]} {answer}"
    found = re.fullmatch(r"(?:What|Who) (is|was) ((?:the|another|one) .*\b(?:of|for) .+)", asked)
    if found and not re.search(rf"{_PARTICIPLE}|ing\b", found[2]):
        return f"{found[2]} {found[1]} {answer}"
    found = re.fullmatch(r"(.+ (?:by|as|called|of|with|from)) (?:what|whom)", asked)
    if found and not re.match(rf"(?i)wh|how|{_AUXILIARY}", asked):
        return f"{found[1]} {answer}"
    return None
