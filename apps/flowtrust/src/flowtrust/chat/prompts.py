"""Tells the retrieved text in one message from its question, instructions, examples and drafts.

Text that is left out can only lower a confidence, and text that is wrongly taken can make a false
reply pass. So each rule ends a source early when in doubt.
"""

import re
from bisect import bisect
from dataclasses import dataclass
from typing import TypeAlias

Span: TypeAlias = tuple[int, int]


def _label(words: str) -> re.Pattern[str]:
    """Such as "Context:" or "## Context", where a line or a sentence begins."""
    begin = r"(?:^[ \t]{0,40}|(?<=[.?!] ))"
    headed = rf"^[ \t]{{0,40}}#{{1,6}} (?:{words}):?[ \t\r]*$"
    return re.compile(rf"(?im){headed}|{begin}(?:#{{1,6}} |\*\*)?(?:{words})(?:\*\*)?:(?:\*\*)?")


_NOUNS = (
    r"contexts?|documents?|docs|passages?|sources?|excerpts?|search results|knowledge(?: base)?"
    r"|articles?|text"
)
_NAMES_SOURCE = re.compile(rf"(?i)\b(?:{_NOUNS}|summari[sz]e|contract|policy|report|manual)\b")
_CONTEXT = _label(
    r"(?:(?:use|given|here (?:is|are)) (?:the|these|this|some) )?"
    rf"(?:(?:new|relevant|retrieved|following|provided|reference) )?(?:{_NOUNS})"
    r"(?: information| for the context)?"
)
# LangChain's prompts put the text after their instructions, with no label.
_INTRODUCTION = re.compile(
    rf"(?i)use the following (?:pieces of )?(?:retrieved )?(?:{_NOUNS})\b[^\n]{{0,400}}\n"
    r"(?:[ \t]{0,40}(?:if you|use|keep|always|never|do not|don't|be) "
    r"(?![^\n]{0,400}(?:example|like|format|follow))[^\n]{0,400}\.[ \t\r]{0,40}\n){0,10}"
    rf"|(?:on|to|from) the (?:(?:following|provided) (?:{_NOUNS})|(?:{_NOUNS}) below):\s*?\n"
)
_QUESTION = _label(
    r"(?:user(?:'s)? )?(?:question|query)|q|the original (?:query|question) is as follows"
    r"|(?:given the context[^\n:]{0,60})?answer the (?:following |given )?question"
)
_ANSWER = _label(r"(?:helpful |final |new |refined )?answer|a")
_DRAFT = re.compile(
    r"(?is)(?:we have provided an )?(?:existing|original|previous|draft) answer:.*?"
    r"(?=We have the opportunity to refine|Below are several numbered sources|\nQuestion:|\Z)"
)
_GAP = "\uffff"  # stands in for a draft's characters, and ends any source
_EXAMPLE = re.compile(r"(?i)\b(?:examples?|sample|e\.g|for instance|like (?:this|so)|format)\b")
_INSTRUCTION = re.compile(
    rf"(?im){_GAP}|"
    r"(?:^[ \t]{0,40}(?:[-*#]{1,6} |\*\*|\d\d?\. )?|(?<=[.?!] ))"
    r"(?:(?:instructions?|rules|guidelines|task|output"
    r"|(?:\w+ )?(?:examples?|format)\b[^\n:.]{0,30})"
    r"(?:\*\*)?(?::|\r?$)|(?:please |always |never |only |do not |don't |now )?"
    r"(?:answer|respond|reply|cite|say|format)\b(?!:)|if you (?:don't|do not|can't|cannot) know"
    r"|(?:given|using|based on) (?:only )?the (?:above|context|information|new context)"
    r"|[^\n.]{0,80}\b(?:your (?:answer|reply|response)s?|like (?:this|so):|(?:good|sample) answer))"
)
_TAG = re.compile(
    r"(?i)<(/?)(?:(context|documents|sources|passages|search_results)"
    r"|(source|document|doc|passage|article)|(examples?))(\s[^<>]{0,2000})?>"
)
_TAG_ID = re.compile(r"""\s(?:id|index)=["']?([^"'\s>]+)""")
_FENCE = re.compile(r"(?m)^[ \t]{0,40}(-{3,}+|={3,}+|\"{3}|'{3}|`{3,}+)\w*[ \t\r]*$")
_NUMBERED = re.compile(r"(?im)^[ \t]{0,40}(?:\[(\d{1,3})\]|(?:source|document|passage) (\d{1,3}):)")
_PARAGRAPH = re.compile(r"\S[^\n]*+(?:\n[ \t]*+\S[^\n]*+)*+")
_SENTENCE = re.compile(r"\S(?:[^\n.!?。]|[.!?](?=\S))*+[.!?。]?")
_PERSONAL = re.compile(r"\b(?:I|[Mm]y|me)\b")
_HEARSAY = re.compile(r"(?i)\b(?:heard|told|apparently|supposedly|rumou?r)\b")
_DIRECTS = re.compile(
    r"(?i)\b(?:you|your|user|users|assistant|asked|asks)\b|^\W*(?:\d+\W+)?(?:act|always|answer|ask"
    r"|assume|avoid|be|cite|claim|do|don't|end|ensure|explain|follow|give|greet|if|ignore|include"
    r"|keep|make|mention|never|offer|only|please|pretend|provide|refuse|remember|reply|respond|say"
    r"|speak|start|state|summari[sz]e|tell|try|use|when|write)\b"
)
_QUOTES = re.compile(r"[\"“«„`<{]|:(?!\d|//| \d)")
_MOST_FENCES = 100  # that are tried as the start of a source
_SHORTEST_PASTE = 300  # characters; a shorter text can't be told from what a user asserts


@dataclass(frozen=True)
class Prompt:
    """One message, taken apart.

    Attributes:
        retrieved: Where it is marked as retrieved. None if it is not; empty if nothing was.
        names: By which a reply cites each span, if the message numbers them.
    """

    retrieved: list[Span] | None
    names: list[str]
    question: str


def prompt_of(text: str, by_user: bool) -> Prompt:
    text = _DRAFT.sub(lambda draft: _GAP * len(draft[0]), text)
    label = _open_question(text)
    asked = label.start() if label else len(text)
    # What follows the question's label may be the user's own words, so it is looked at last.
    for low, high in (0, asked), (label.end() if label else asked, len(text)):
        if found := _tagged(text, low, high) or _set_off(text, low, high, by_user):
            (start, end), spans, names = found
            if label and asked < start:
                question = _asked(text[label.end() : start])
            elif label and asked >= end:
                question = _asked(text[label.end() :])
            else:
                question = _asked(text[end:].strip("-=`\"' \n")) or _last_paragraph(text[:start])
            return Prompt(spans, names, question)
    return Prompt(None, [], text.strip())


def pasted(text: str) -> tuple[Span, str] | None:
    """A long, impersonal text with a request before or after it; and that request."""
    parts = [match.span() for match in _PARAGRAPH.finditer(text)]
    is_own = [_is_said(text[start:end]) for start, end in parts]
    if all(is_own) or not (is_own[0] or is_own[-1]):
        return None
    first = is_own.index(False)
    last = [*is_own, True].index(True, first) - 1
    start, end = parts[first][0], parts[last][1]
    request = f"{text[:start].strip()}\n{text[end:].strip()}".strip()
    # The signs of a user's own voice are English ones.
    if end - start < _SHORTEST_PASTE or " the " not in text[start:end].lower():
        return None
    return None if _EXAMPLE.search(text, 0, start) else ((start, end), request)


def stated(text: str) -> list[Span]:
    """The plain statements of a system message, up to the first sign of an example or a quote."""
    spans = []
    for match in _SENTENCE.finditer(text):
        if _EXAMPLE.search(match[0]) or _QUOTES.search(match[0]):
            break
        if not _DIRECTS.search(match[0]) and not match[0].endswith("?"):
            spans.append(match.span())
    return spans


_Found: TypeAlias = tuple[Span, list[Span], list[str]]


def _open_question(text: str) -> re.Match[str] | None:
    """The first that has no answer. Those of a FAQ or of an example have one."""
    labels = [*_QUESTION.finditer(text)]
    for label, following in zip(labels, [*labels[1:], None], strict=False):
        end = following.start() if following else len(text)
        answer = _ANSWER.search(text, label.end(), end)
        if answer is None or not text[answer.end() : end].strip():
            return label
    return None


def _tagged(text: str, low: int, high: int) -> _Found | None:
    """The first <context>, or else each <document>. An instruction's tags are not closed."""
    opened: dict[str, re.Match[str]] = {}
    items: list[tuple[re.Match[str], re.Match[str]]] = []
    empty: _Found | None = None
    in_example = False
    for tag in _TAG.finditer(text, low):
        name = (tag[2] or tag[3] or "").lower()
        if tag[4] or in_example:
            in_example = not (tag[4] and tag[1])
        elif not tag[1]:
            opened[name] = tag
        elif (first := opened.pop(name, None)) is None or _is_example(text, first.start()):
            continue
        elif tag[3]:
            items.append((first, tag))
        elif first.start() < high:
            inner = items[bisect(items, first.start(), key=lambda pair: pair[1].start()) :]
            found = _named(inner) if inner else _numbered(text, first.end(), tag.start())
            if found[1]:
                return (first.start(), tag.end()), found[1], found[2]
            if "\n" in text[first.end() : tag.start()]:
                empty = (first.start(), tag.end()), [], []
    return _named(items) if items and items[0][0].start() < high else empty


def _named(items: list[tuple[re.Match[str], re.Match[str]]]) -> _Found:
    ids = [_TAG_ID.search(first[5] or "") for first, _ in items]
    spans = [(first.end(), last.start()) for first, last in items]
    names = [one[1] for one in ids if one] if all(ids) else []
    return (items[0][0].start(), items[-1][1].end()), spans, names


def _set_off(text: str, low: int, high: int, by_user: bool) -> _Found | None:
    """Between two fences, or after a fence, a label or an introduction."""
    fences = [*_FENCE.finditer(text, low)]
    if (opening := _opening(text, low, high, fences)) is None:
        return None
    start, limit = opening.end(), high
    for prompt in [*_ANSWER.finditer(text, start, high)][-1:]:
        limit = high if text[prompt.end() : high].strip() else prompt.start()
    end = order.start() if (order := _INSTRUCTION.search(text, start, limit)) else limit
    later = [one for one in fences if opening.re is _FENCE and one.start() > start]
    if closing := [one.start() for one in later if one[1] == opening[1]]:
        end = max((at for at in closing if at <= end), default=closing[0])
    elif by_user and not low and (parts := [*_PARAGRAPH.finditer(text, start, end)]):
        # "Context: I was told that it is free" is how people begin their own story.
        if not text[: opening.start()].strip() and _PERSONAL.search(parts[0][0][:80]):
            return None
        if end == len(text):  # nothing marks where the user's own words begin
            while parts and (end == len(text) or _is_said(parts[-1][0])):
                end = parts.pop().start()
        elif parts[1:] and _PERSONAL.search(text[:end].rpartition("\n\n")[2][:80]):
            end = parts[-1].start()
        if not parts:
            return None
    if opening.re is _INTRODUCTION and not text[start:end].strip():
        return None  # what it introduces may come after the question
    return (opening.start(), end), *_numbered(text, start, end)[1:]


def _opening(text: str, low: int, high: int, fences: list[re.Match[str]]) -> re.Match[str] | None:
    labels = [*_CONTEXT.finditer(text, low, high)] or [*_INTRODUCTION.finditer(text, low, high)]
    if low:  # after a question, which may itself say "Context:". A passage may say "Source:".
        labels = ([one for one in labels if "context" in one[0].lower()] or labels)[-1:]
    # An example's own question has been answered, so the real text comes after that.
    if labels and (shown := _EXAMPLE.search(text, low, labels[0].start())):
        for answer in _ANSWER.finditer(text, shown.end(), high):
            low = answer.end() if text[answer.end() : answer.end() + 9].strip() else low
    label = next((x for x in labels if x.start() >= low and not _is_example(text, x.start())), None)
    # Of quotes and backticks, every second one closes.
    quotes = [x for x in fences if x[1][0] not in "-="]
    openers = [x for x in fences if x[1][0] in "-="] + quotes[::2]
    starts = sorted((x for x in openers if low <= x.start() < high), key=lambda x: x.start())
    fence = next((one for one in starts[:_MOST_FENCES] if _opens(text, one.start())), None)
    if fence and label and label.re is _CONTEXT and text[label.end() : fence.start()].strip():
        return label  # the fence is within the labelled text
    return fence or label


def _numbered(text: str, start: int, end: int) -> _Found:
    """Passages that are numbered from 1, or else the whole as one."""
    marks = [*_NUMBERED.finditer(text, start, end)]
    names = [mark[1] or mark[2] for mark in marks]
    in_order = names == [str(number + 1) for number in range(len(names))]
    if marks and in_order and not text[start : marks[0].start()].strip():
        ends = [*(mark.start() for mark in marks[1:]), end]
        return (start, end), [(x.end(), at) for x, at in zip(marks, ends, strict=True)], names
    return (start, end), [(start, end)] if text[start:end].strip() else [], []


def _opens(text: str, at: int) -> bool:
    """Whether the words before a fence say that a source follows."""
    before = _last_paragraph(text[max(0, at - 400) : at])
    line = before.rpartition("\n")[2]
    cue = line.rpartition(". ")[2] if line.endswith(":") else before
    return bool(_NAMES_SOURCE.search(cue)) and not (_is_example(text, at) or _FENCE.search(before))


def _is_example(text: str, at: int) -> bool:
    """Whether what begins here is introduced as an example."""
    line = text[max(0, at - 200) : at].rstrip().rpartition("\n")[2]
    introduces = line.rstrip("*").endswith(":") or line.startswith("#")
    return introduces and _EXAMPLE.search(line.rpartition(". ")[2]) is not None


def _is_said(paragraph: str) -> bool:
    """Whether it reads as the user's own words: personal, a question or a request."""
    asks = paragraph.rstrip().endswith(("?", "？", "؟", ":"))
    is_short = len(paragraph) < _SHORTEST_PASTE
    is_own = _PERSONAL.search(paragraph) or _HEARSAY.search(paragraph)
    return asks or bool(is_own or (is_short and _DIRECTS.match(paragraph)))


def _asked(text: str) -> str:
    """Up to the template's next label."""
    text = text.partition(_GAP)[0]
    ends = (label.search(text) for label in (_ANSWER, _CONTEXT))
    return text[: min((end.start() for end in ends if end), default=len(text))].strip()


def _last_paragraph(text: str) -> str:
    return text.rstrip().rpartition("\n\n")[2].strip()
