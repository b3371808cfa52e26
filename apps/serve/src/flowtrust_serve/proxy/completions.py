"""The format of /v1/chat/completions. `Dialect` says what each method is for."""

from typing import Any

from flowtrust_serve.checking import Check
from flowtrust_serve.faults import FaultError
from flowtrust_serve.proxy.events import DONE, Event, Json, member, objects, written

_CALLS = ("tool_calls", "function_call")
_NORMAL_ENDS = ("stop", "eos", "eos_token", "end_turn", "stop_sequence", *_CALLS)
_SEARCHES = ("data_sources", "dataSources", "web_search_options", "search_parameters")
_HEAD = ("id", "object", "created", "model", "system_fingerprint", "service_tier", "usage")


class Completions:
    def __init__(self, fields: Json) -> None:
        self._fields = fields
        self.retrieves = any(fields.get(name) is not None for name in _SEARCHES)
        self.is_json = member(fields, "response_format").get("type", "text") != "text"
        self._head: Json = {"object": "chat.completion.chunk"}
        self._held: list[Json] = []
        self._usage: Any = None
        self._begun = False

    def messages(self) -> Any:
        if self._fields.get("n") not in (None, 1):
            raise FaultError("skipped", "It has several choices.")
        return self._fields.get("messages")

    def asking_again(self, answer: str, feedback: str) -> Json:
        turns = {"role": "assistant", "content": answer}, {"role": "user", "content": feedback}
        return self._fields | {"messages": [*self.messages(), *turns]}

    def read(self, reply: Json, check: Check) -> None:
        if not objects(reply.get("choices")):
            check.give_up(FaultError("upstream", "It is not a chat completion."))
        _read(reply, "message", check)

    def rewritten(self, reply: Json, text: str) -> Json:
        calls = _calls(member(_choice(reply), "message"))
        message = {"role": "assistant", "content": None, self._place(True): text or None, **calls}
        choice = {"index": 0, "message": message, "finish_reason": next(iter(calls), "stop")}
        return {name: reply[name] for name in _HEAD if name in reply} | {"choices": [choice]}

    def marked(self, reply: Json, field: Json) -> Json:
        for choice in objects(reply.get("choices"))[:1]:
            choice["logprobs"] = _logprobs(choice, field)
        return reply | {"flowtrust": field}

    def read_event(self, event: Event, check: Check) -> bool:
        chunk = event.data
        if chunk.get("error"):
            check.give_up(FaultError("upstream", "The upstream reported an error."))
        if not self._begun:
            self._head |= {x: chunk[x] for x in ("id", "created", "model") if chunk.get(x)}
        _read(chunk, "delta", check)
        if event.is_done and check.complete is None:
            check.complete = False
        # Clients take the usage from the last chunk, so that one waits too.
        says = any(member(_choice(chunk), "delta").values())
        return event.is_done or bool(check.complete is not None and chunk.get("usage") and not says)

    def noted(self, field: Json) -> bytes:
        return self._chunk({}, flowtrust=field)

    def ending(self, waiting: list[Event], field: Json) -> bytes:
        return self._verdict(field) + b"".join(event.raw for event in waiting)

    def hold(self, event: Event) -> bytes:
        chunk, choice = event.data, _choice(event.data)
        self._usage = chunk.pop("usage", None) or self._usage
        delta = member(choice, "delta")
        choice["delta"] = rest = {x: delta[x] for x in delta if x not in ("content", "role")}
        if choice.get("finish_reason") or choice.get("logprobs") or any(rest.values()):
            self._held.append(chunk)
        return self._begin() if delta else b""

    def say(self, text: str, withholds: bool = False) -> bytes:
        return self._begin() + self._chunk({self._place(withholds): text}) if text else b""

    def forget(self) -> None:
        self._held = []

    def close(self, text: str, withholds: bool, field: Json) -> bytes:
        events, reason = [self._begin(), self.say(text, withholds)], "stop"
        for chunk in self._held:
            if not withholds:
                events.append(written(chunk | self._head))
            elif calls := _calls(member(_choice(chunk), "delta")):
                events, reason = [*events, self._chunk(calls)], next(iter(calls))
        if withholds:
            events.append(self._chunk({}, {"finish_reason": reason}))
        usage = self._chunk({}, usage=self._usage) if self._usage else b""
        return b"".join([*events, self._verdict(field), usage, DONE])

    def _place(self, withholds: bool) -> str:
        return "refusal" if withholds and self.is_json else "content"

    def _begin(self) -> bytes:
        begun, self._begun = self._begun, True
        return b"" if begun else self._chunk({"role": "assistant", "content": ""})

    def _verdict(self, field: Json) -> bytes:
        """Of a stream, OpenAI's client keeps only what is in a delta."""
        return self._chunk(
            {"flowtrust": field}, {"logprobs": _logprobs({}, field)}, flowtrust=field
        )

    def _chunk(self, delta: Json, own: Json | None = None, **more: Any) -> bytes:
        # Always with a choice, since programs read `choices[0]` of every chunk.
        choice = {"index": 0, "delta": delta, "finish_reason": None} | (own or {})
        return written(self._head | {"choices": [choice]} | more)


def _read(reply: Json, part: str, check: Check) -> None:
    choice = _choice(reply)
    said = member(choice, part)
    check.calls |= bool(_calls(said))
    if reason := choice.get("finish_reason"):
        check.complete = reason in _NORMAL_ENDS
    if isinstance(text := said.get("content"), str):
        check.feed(text)
    elif text is not None:
        check.skip("Its content is not plain text.")
    if len(objects(reply.get("choices"))) > 1 or choice.get("index"):
        check.skip("It has several choices.")


def _choice(reply: Json) -> Json:
    return next(iter(objects(reply.get("choices"))), {})


def _calls(said: Json) -> Json:
    return {name: said[name] for name in _CALLS if said.get(name)}


def _logprobs(choice: Json, field: Json) -> Json:
    """Of all that a server can add, LangChain keeps only `logprobs`, streamed or not."""
    return {"content": []} | member(choice, "logprobs") | {"flowtrust": field}
