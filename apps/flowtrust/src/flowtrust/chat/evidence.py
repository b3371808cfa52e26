"""From chat messages to an example, and back to a verdict that says what was not read."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

from flowtrust.acting import CUT_OFF
from flowtrust.chat.messages import Turn, result_of, turns_of
from flowtrust.chat.prompts import Prompt, Span, pasted, prompt_of, stated
from flowtrust.example import Example
from flowtrust.text.shapes import document, listed
from flowtrust.verdict import Sentence, Verdict

_CITING, _NOTHING = "The citation ", "Nothing was retrieved."  # as verdicts word them
_COMPARED = 20  # documents that are looked for in the prompt
_SEND = "Send the sources as `documents`."
_NOT_FOUND = "No retrieved text could be told from the rest of the messages, so none was read."
_UNSEEN = "The reply may rest on sources that are not in the messages' text."


@dataclass(frozen=True)
class Chat:
    """The question, the history and the sources of a reply that is still to come.

    Attributes:
        numbered: Whether a mark such as [2] names one of the passages.
        obstacle: Why no reply can be accepted, if the sources are not all known.
        found: The messages that were read as sources, unless `documents` named them.
    """

    example: Example
    numbered: bool = True
    obstacle: str | None = None
    found: tuple[str, ...] = ()

    @classmethod
    def of(cls, messages: Any, documents: Any = None, *, retrieves: bool = False) -> Self:
        """`retrieves`: the writer also has sources of its own, such as a search."""
        turns = turns_of(messages)
        given = [] if documents is None else [*listed("documents", documents)]
        prompts = {
            turn: prompt_of(turn.text, turn.role == "user")
            for turn in turns
            if turn.role in ("system", "user")
        }
        system = [turn for turn in prompts if turn.role == "system"]
        users = [turn for turn in prompts if turn.role == "user"]
        marked = [turn for turn in system if prompts[turn].retrieved is not None]
        facts = [_passage(x, stated(x.text)) for x in system if prompts[x].retrieved is None]
        latest = {turn.call or turn.id: turn for turn in turns if turn.role == "tool"}
        results = [{"id": turn.id, "text": result_of(turn)} for turn in latest.values()]
        # A user can type "Context:" too, so their messages count only when nothing else is marked.
        if documents is None and not marked:
            marked = [turn for turn in users if prompts[turn].retrieved is not None][-1:]
            for turn in users if not marked and not results and not _with_text(facts) else ():
                if paste := pasted(turn.text):
                    prompts[turn], marked = Prompt([paste[0]], [], paste[1]), [turn]
        retrieved = [one for turn in marked for one in _passages(turn, prompts[turn])]
        own = [*retrieved, *facts]
        if documents is not None:  # the prompt usually holds them again
            texts = [
                text for text, _, _ in map(document, given[:_COMPARED]) if isinstance(text, str)
            ]
            own = [x for x in own if texts and not any(text in x["text"] for text in texts)]
        own = _with_text([*own, *results])
        last = turns.index(users[-1]) if users else 0
        history = [
            {"role": turn.role, "content": prompts[turn].question if turn in prompts else turn.text}
            for turn in turns[:last]
            if turn.role in ("user", "assistant") and turn.text.strip()
        ]
        question = prompts[users[-1]].question if users else ""
        row = {"question": question, "context": [*given, *own], "history": history, "answer": ""}
        example = Example.from_row(row)
        if documents is not None:
            return cls(example)
        obstacle = None
        if retrieves or any(turn.has_media and turn.role != "assistant" for turn in turns):
            obstacle = f"{_UNSEEN} {_SEND}"
        elif not own and not marked:
            obstacle = f"{_NOT_FOUND} {_SEND}"
        read = {*(turn.id for turn in marked), *(passage["id"] for passage in own)}
        found = tuple(turn.id for turn in turns if turn.id in read)
        return cls(example, any(prompts[turn].names for turn in marked), obstacle, found)

    def answered(self, reply: str) -> Example:
        return replace(self.example, answer=reply)

    def cited(self, sentence: Sentence) -> Sentence:
        """A mark that counts passages inside one message can't be checked."""
        return sentence if self.numbered else replace(sentence, citations=())

    def amended(self, verdict: Verdict, complete: bool = True) -> Verdict:
        """With what only the chat knows. `complete`: the writer ended the reply itself."""
        caveats = [one for one in verdict.caveats if self.numbered or not one.startswith(_CITING)]
        if self.obstacle:
            caveats = [self.obstacle, *(one for one in caveats if one != _NOTHING)]
            confidence = verdict.confidence if self.example.retrieved else 0.0
            verdict = replace(verdict, calibrated=False, confidence=confidence)
        elif self.found and any(one.state == "unsupported" for one in verdict.sentences):
            caveats.append(
                f"Only the retrieved text, facts and results in {', '.join(self.found)} were read "
                "as sources. If the reply rests on more, send that as `documents`."
            )
        if not complete:
            caveats = [*dict.fromkeys([*caveats, CUT_OFF])]
        if self.obstacle or not complete:
            reason = f"{self.obstacle or CUT_OFF} The reply can't be accepted."
            verdict = replace(verdict, decision="abstain", guarantee=reason)
        sentences = tuple(map(self.cited, verdict.sentences))
        return replace(verdict, sentences=sentences, caveats=tuple(caveats))


def _passages(turn: Turn, prompt: Prompt) -> list[dict[str, str]]:
    """One for each name that the message gives its sources, or else one for the message."""
    if not prompt.names:
        return [_passage(turn, prompt.retrieved or [])]
    chunks: dict[str, list[str]] = {}
    for name, (start, end) in zip(prompt.names, prompt.retrieved or [], strict=True):
        chunks.setdefault(name, []).append(turn.text[start:end].strip())
    return [{"id": name, "text": "\n\n".join(texts)} for name, texts in chunks.items()]


def _passage(turn: Turn, spans: Sequence[Span]) -> dict[str, str]:
    """The rest of the message is blanked, so that evidence keeps the message's offsets."""
    pieces, at = [], 0
    for start, end in spans:
        pieces += [re.sub(r"[^\n]", " ", turn.text[at:start]), turn.text[max(at, start) : end]]
        at = max(at, end)
    return {"id": turn.id, "text": "".join(pieces).rstrip()}


def _with_text(passages: Sequence[dict[str, str]]) -> list[dict[str, str]]:
    return [passage for passage in passages if passage["text"].strip()]
