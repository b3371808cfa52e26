"""Whether a statement asserts something, declines to answer, or is only talk.

Whatever is not a claim goes unchecked, so every rule here lists what it lets through, and
anything else is a claim.
"""

from typing import Literal, TypeAlias

import regex

from flowtrust.text.languages import language_for
from flowtrust.text.layout import Form
from flowtrust.text.phrases import is_foreign_courtesy, is_foreign_refusal
from flowtrust.text.refusals import is_refusal

Kind: TypeAlias = Literal["claim", "refusal", "no_claim"]

_GIVEN = r"(?:given|provided|available|retrieved|supplied|above|structured|following|three|json)"
_NUMBERS = r"(?: \d+(?:(?:,|,? and|,? or) \d+)*)?"
_SOURCE = (
    rf"(?:(?:any of |all of )?(?:the|this|these|those|your|my) )?(?:{_GIVEN} ){{0,2}}"
    r"(?:passages?|documents?|documentation|contexts?|sources?|texts?|articles?|excerpts?"
    rf"|(?<={_GIVEN} )data|data(?= {_GIVEN})|information|search results|knowledge base)"
    rf"{_NUMBERS}(?: (?:you )?{_GIVEN})?"
)
_FRAME = regex.compile(
    rf",? ?\b(?:based (?:solely |only )?on|according to) "
    rf"(?:the information (?:\w+ )?in )?{_SOURCE}\b,?"
    r"|^(?:(?:however|therefore|unfortunately|sadly|so|thus|also|again|additionally|sure|certainly"
    r"|of course|okay|(?:i'm |i am )?sorry|i apologi[sz]e|i'm afraid|as an ai(?: language model)?"
    r"|i must (?:reply|respond) with|the answer is(?=:? .?unable)"
    r"|answer|(?:please |it is important to |it's important to )?note(?: that)?)[,:!]? (?:but )?)+"
)
_COURTESY = regex.compile(
    r"hi|hello|hey|(?:hi|hello) there|sure(?: thing)?|certainly|of course|ok|okay|enjoy|good luck"
    r"|(?:i'm |i am )?sorry|i apologi[sz]e(?: for (?:the|any) \w+)?|you're welcome|that's it"
    r"|(?:that's a )?(?:good|great) question|thanks?(?: you)?(?: for (?:asking|\w+ \w+))?"
    r"|(?:i )?hope (?:this|that|it|these)(?: \w+)? (?:helps?|(?:is|was) helpful)(?: you)?"
    r"|(?:i'd be |i would be |i'm |i'll be )?(?:happy|glad) to (?:help|assist)(?: you)?"
    r"(?: with that)?"
    r"|i can (?:help|assist)(?: you)?(?: with (?:that|this))?|have a (?:good|great|nice) day"
    r"|(?:please |just )?let me know(?: if (?:you|there|i)\b[a-z' ]*)?"
    r"|(?:please )?(?:feel free|don't hesitate) to (?:ask|let me know)(?: if [a-z' ]*)?"
    r"|if you (?:have|need) (?:any )?(?:\w+ )?(?:questions|help|assistance|information)"
)
_QUESTION = regex.compile(
    r"(?:q: |question: )?(?:who|what|when|where|why|how|which|is|are|do|does|can|could|would"
    r"|should|shall|will|may|anything)\b(?! you (?:know|aware) that)[^,;:—]*\?"
)
_ANNOUNCES = regex.compile(
    r"(?:here(?:'s| is| are)|below (?:is|are)|the following (?:is|are)) .*"
    r"|(?:to [^,]*, )?(?:you (?:can|should|need to) |please )?(?:follow|take|use|try) "
    r"(?:these|the following|the) (?:\w+ )?(?:steps|methods|tips|instructions)(?: below)?"
    r"|the (?:\w+ )?(?:steps|instructions|answer)(?: (?:to|for) [^,]*)? (?:is|are)(?: as follows)?"
)
_LABEL = regex.compile(
    r"(?:(?:key|main|final|short|brief|in) )?(?:facts|points|summary|answer|overview|conclusion"
    r"|introduction|steps|instructions|directions|ingredients|pros|cons|notes?|tips|sources?"
    r"|references|examples?|details|(?:step|passage|option|method) \d+)"
)
_VERB = (
    r"\b(?:is|are|was|were|has|have|had|will|can|cannot|must|should|may|does|did|isn't|aren't"
    r"|it's|they're)\b"
)
_ASSERTS = regex.compile(
    rf"{_VERB}|\b(?:\w{{2,}}ed|won|lost|built|made|wrote|led|fell|rose|not|no|never)\b|[:,] \w"
    r"|\w \w+[^\Ws']s (?!(?:of|and|or|for|to|in|on|with|from|about|between|at|by|vs)\b)\w"
)
_NUMBER = regex.compile(
    r"\d|\b(?:two|three|four|five|six|seven|eight|nine|ten|twelve|hundred|thousand|million)\b"
)
_ASIDE = regex.compile(r"[;—(]|[,:] \w| - |\b(?:which|who|why|that|because|since|but|although)\b")

_ADVERB = r"(?:\w+ly )?"
_TELL = (
    r"(?:say|mention|state|specify|provide|contain|give|tell|answer|include|address|discuss|cover"
    r"|explain|describe|indicate|offer|list)"
)
_TOLD = r"(?:mentioned|stated|specified|given|provided|found|available|included|covered|listed)"
_DECLINES = regex.compile(
    rf"(?:{_SOURCE} {_ADVERB}(?:(?:do not|does not|did not|don't|doesn't|fails? to) {_ADVERB}"
    rf"(?:(?:seem|appear) to )?{_TELL}|(?:contain|provide|give|ha[sv]e?|make|offer)s? no"
    r" (?:\w+ )?(?:answer|information|mention|details?)|says? nothing|(?:is|are) silent)"
    rf"|(?:none of|neither of|nothing in) {_SOURCE} {_ADVERB}{_TELL}(?:e?s)?"
    r"|(?:(?:i|we|it)(?: am|'m| was| is)? )?(?:unable to|not able to|cannot|can't|can not|could not"
    rf"|couldn't) {_ADVERB}(?:answer|(?:provide|give|find) (?:\w+ ){{0,3}}(?:answer|information))"
    rf"|i(?: am|'m| was)? (?:unable to|not able to|cannot|can't|could not|couldn't|did not|didn't)"
    rf" {_ADVERB}(?:find|determine|tell|say|provide|confirm|help with)"
    r"|(?:they do|it does) not provide (?:\w+ ){0,2}(?:information|instructions|details)"
    r"|i (?:do not|don't) (?:know|have (?:\w+ ){0,2}(?:information|answer|details))"
    r"|i(?: am|'m) not (?:sure|certain)|i have no (?:idea|information)"
    r"|(?:there (?:is|was) |there's )?(?:no|not enough|insufficient) (?:\w+ )?"
    r"(?:information|mention)(?=$| (?:on|about|of|in|to|regarding|\w+ed|given|available|is|was)\b)"
    r"|(?:the|this|your) question (?:cannot|can't) be answered"
    r"|it is (?:not possible|impossible) to answer"
    rf"|it is (?:not {_ADVERB}(?:{_TOLD}|clear)|unclear) (?:in|from) {_SOURCE}"
    r")\b(?P<topic>.*)"
    rf"|(?P<topic>[^,]*?) (?:is not|are not|isn't|aren't|cannot be) {_ADVERB}"
    rf"(?:{_TOLD}|determined|answered) (?:in|by|from) {_SOURCE}"
    r"|(?:the answer|this|that|it) cannot be (?:determined|answered)|empty response"
)
_CLAUSES = regex.compile(
    r"[;:—]| [-–] |,? \b(?:but|however|although|though|yet|so|because|since|therefore|whereas"
    r"|while|except|other than|apart from|aside from|besides|beyond)\b,?"
    r"|,? and (?=i\b)|, as (?!well)|(?<!such|well) as (?=(?:it|they|the|there)\b)"
)
_ADDS = regex.compile(
    rf"(?:,|\(|\band (?:it|they|the|this|there)\b).*{_VERB}"
    r"|[,(] ?(?:and )?(?:which|who|only|just|instead|it|they|\w+ed|\w+ly)\b|[,(].*\d"
)
_NOT_ABOUT_SOURCES = regex.compile(r"\b(?:available|provided|found|given|applicable|none)\b|\d")


def kind_of(plain: str, form: Form = "prose") -> Kind:
    """The kind of a statement, from its plain text and its place in the answer's layout."""
    if form == "header" or not regex.search(r"[\p{L}\p{N}\p{Sc}\p{Sm}✓✔✅✗❌]", plain):
        return "no_claim"
    if form in ("code", "row"):
        return "claim"
    text = plain.lower().replace("’", "'")
    if only_refuses(text):
        return "refusal"
    if _is_courtesy(text) or is_foreign_courtesy(text):
        return "no_claim"
    # The rules below look for English verbs, and would find none in a foreign claim.
    if (form == "heading" or text.endswith((":", "："))) and language_for(plain, ()) != "English":
        return "claim"
    if form == "heading" and _is_title(text, 7):
        return "no_claim"
    bare = _unframed(text)
    if _QUESTION.fullmatch(bare) and not _NUMBER.search(bare):
        return "no_claim"
    if bare.endswith((":", "：")) and _is_lead_in(bare[:-1].strip(), form):
        return "no_claim"
    return "claim"


def only_refuses(plain: str) -> bool:
    """Whether the text says that it can't answer, or that the sources don't, and nothing else."""
    text = _unframed(plain.lower().replace("’", "'").lstrip("(")).strip('.!") ')
    if is_foreign_refusal(text):
        return True
    clauses = [_unframed(clause.strip('" ')) for clause in _CLAUSES.split(text)]
    clauses = [clause for clause in clauses if clause and not _is_courtesy(clause)]
    return bool(clauses) and all(map(_declines, clauses))


def says_there_is_none(gold: str) -> bool:
    """Whether a gold answer says that the passages have none. "Unknown" may itself be an answer."""
    text = gold.lower().strip(". ").replace(" present in ", " found in ")
    return regex.search(rf"\b{_SOURCE}\b", text) is not None and only_refuses(text)


def _declines(clause: str) -> bool:
    clause = clause.removesuffix(", sorry")
    if match := _DECLINES.fullmatch(clause):
        return not _ADDS.search(match["topic"] or "")
    # `is_refusal` finds its phrases anywhere, so it is trusted only with a text too short to
    # say more. "Parking is not available" is about the world, and "none" can be a count.
    is_bare = len(clause.split()) <= 4 and "," not in clause
    return is_bare and not _NOT_ABOUT_SOURCES.search(clause) and is_refusal(clause)


def _unframed(text: str) -> str:
    """Without "however", "based on the passages" and the like."""
    return str(_FRAME.sub("", _FRAME.sub("", text.strip()).strip()).strip())


def _is_courtesy(text: str) -> bool:
    clauses = regex.split(r"[,!] (?:and )?", regex.sub(r"(?r)[\s!\p{So}\ufe0f]++\Z", "", text))
    return all(_COURTESY.fullmatch(clause) for clause in clauses)


def _is_title(text: str, most_words: int) -> bool:
    if _LABEL.fullmatch(text):
        return True
    has_fact = _NUMBER.search(text) or _ASSERTS.search(text) or regex.match(r"\S+ \w+s \w+$", text)
    return len(text.split()) <= most_words and not has_fact


def _is_lead_in(text: str, form: Form) -> bool:
    if not text or _LABEL.fullmatch(text):
        return True
    if _ANNOUNCES.fullmatch(text):
        text = regex.sub(r"\d+[ -]words?\b", "", text)  # a summary's length is not in the passages
        rest = regex.sub(r"^to [^,]*, ", "", text)
        return not _NUMBER.search(text) and not _ASIDE.search(rest)
    # In a list, a label such as "Vitamin C:" is itself one of the answers.
    return form != "item" and _is_title(text, 3)
