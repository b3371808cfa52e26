"""Find the words of a text that an edit changed."""

import re
from difflib import SequenceMatcher

from repro.data.claims.judged import Fault

_WORD = re.compile(r"\w+(?:[.,'’]\w+)*")


def changed_words(original: str, edited: str) -> tuple[Fault, ...]:
    """Mark the new words of `edited`. A deletion marks the word after it, or else the last word."""
    words = list(_WORD.finditer(edited))
    if not words:
        return ()
    before = [word.lower() for word in _WORD.findall(original)]
    matcher = SequenceMatcher(None, before, [word[0].lower() for word in words], autojunk=False)
    faults: list[Fault] = []
    for change, _, _, first, stop in matcher.get_opcodes():
        if change != "equal":
            start = words[min(first, len(words) - 1)].start()
            end = words[min(max(first, stop - 1), len(words) - 1)].end()
            if faults and start < faults[-1].end:
                start = faults.pop().start
            faults.append(Fault(start, end, "conflict"))
    return tuple(faults)
