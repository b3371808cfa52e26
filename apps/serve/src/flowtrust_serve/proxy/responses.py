"""The format of /v1/responses. `Dialect` says what each method is for."""

import json
from itertools import count
from typing import Any

from flowtrust_serve.checking import Check
from flowtrust_serve.faults import FaultError
from flowtrust_serve.proxy.events import Event, Json, member, objects, written

_STORED = ("previous_response_id", "conversation", "prompt")
_OWN_TOOLS = ("function", "custom")  # the caller runs these, so their results are in the request
_CALLS = ("function_call", "custom_tool_call")
_ENDS = ("response.completed", "response.incomplete", "response.failed")


class Responses:
    def __init__(self, fields: Json) -> None:
        self._fields = fields
        hosted = (tool.get("type") not in _OWN_TOOLS for tool in objects(fields.get("tools")))
        self.retrieves = any(hosted) or any(fields.get(name) for name in _STORED)
        self.is_json = member(member(fields, "text"), "format").get("type", "text") != "text"
        self._part: object = None  # that the last text belonged to
        self._numbers = count()
        self._first: Json | None = None  # the response as a guarded stream began it
        self._last: Json = {}
        self._items: list[Json] = []  # that it has sent
        self._thoughts: list[Json] = []  # of this try
        self._message: Json | None = None
        self._message_id, self._said = "msg_flowtrust", list[str]()

    def messages(self) -> Any:
        """The instructions come last, so that `messages[N]` is `input[N]`."""
        system = {"role": "system", "content": self._fields.get("instructions")}
        return [*map(_as_message, self._input()), system]

    def asking_again(self, answer: str, feedback: str) -> Json:
        turns = {"role": "assistant", "content": answer}, {"role": "user", "content": feedback}
        return self._fields | {"input": [*self._input(), *turns]}

    def read(self, reply: Json, check: Check) -> None:
        if not isinstance(reply.get("output"), list):
            check.give_up(FaultError("upstream", "It is not a response."))
        items = objects(reply.get("output"))
        text = "\n\n".join(
            str(part.get("text") or "")
            for item in items
            if item.get("type") == "message"
            for part in objects(item.get("content"))
        )
        if not check.text:
            check.feed(text)
        elif items and "".join(text.split()) != "".join(check.text.split()):
            check.give_up(FaultError("upstream", "Its last event has another text."))
        check.calls = any(item.get("type") in _CALLS for item in items)
        check.complete = reply.get("status") == "completed"

    def rewritten(self, reply: Json, text: str) -> Json:
        items = objects(reply.get("output"))
        own = next((one.get("id") for one in items if one.get("type") == "message"), None)
        message = _message(own or self._message_id, self._content(text, True))
        at = next((at for at, one in enumerate(items) if one.get("type") == "message"), len(items))
        return _completed(
            reply, [*_others(items[:at]), *[message] * bool(text), *_others(items[at:])]
        )

    def marked(self, reply: Json, field: Json) -> Json:
        return reply | {"flowtrust": field}

    def read_event(self, event: Event, check: Check) -> bool:
        kind = event.data.get("type")
        part = event.data.get("item_id"), event.data.get("content_index")
        if kind == "response.output_text.delta":
            check.feed("\n\n" * (self._part not in (None, part)) + str(event.data.get("delta", "")))
            self._part = part
        elif kind in ("error", "response.failed"):
            check.give_up(FaultError("upstream", "The upstream reported an error."))
        if kind in _ENDS:
            self.read(member(event.data, "response"), check)
        return check.complete is not None

    def noted(self, field: Json) -> bytes:
        return b""

    def ending(self, waiting: list[Event], field: Json) -> bytes:
        if not waiting:
            return b""
        last = waiting[0].data | {
            "response": self.marked(member(waiting[0].data, "response"), field)
        }
        return written(last, waiting[0].data["type"]) + b"".join(event.raw for event in waiting[1:])

    def hold(self, event: Event) -> bytes:
        kind, item = event.data.get("type"), member(event.data, "item")
        if kind in _ENDS:
            self._last = member(event.data, "response")
        elif kind == "response.created":
            return self._begin(member(event.data, "response"))
        elif item.get("type") == "message" and self._message is None:
            self._message_id = item.get("id") or self._message_id
        elif kind == "response.output_item.done" and self._message is None:
            self._thoughts += [item] * (item.get("type") == "reasoning")
        return b""

    def say(self, text: str, withholds: bool = False) -> bytes:
        if not text:
            return b""
        events, empty = self._begin({}), self._content("", withholds)
        if self._message is None:
            # Reasoning must come just before its message when the caller sends both back.
            events += self._send(self._thoughts)
            self._message = _message(self._message_id, empty)
            events += self._item("added", self._message | {"content": [], "status": "in_progress"})
            events += self._about_text("content_part.added", part=empty)
        self._said.append(text)
        return events + self._about_text(f"{empty['type']}.delta", delta=text, logprobs=[])

    def forget(self) -> None:
        self._last, self._part, self._thoughts = {}, None, []

    def close(self, text: str, withholds: bool, field: Json) -> bytes:
        events = self._begin({}) + self.say(text, withholds)
        items = objects(self._last.get("output"))
        if self._message is not None:
            part = self._content(said := "".join(self._said), withholds)
            theirs = (x for item in items for x in objects(item.get("content")))
            part = next((x for x in theirs if not withholds and x.get("text") == said), part)
            self._message["content"] = [part]  # with its annotations, if it is unchanged
            name = "refusal" if "refusal" in part else "text"
            events += self._about_text(f"{part['type']}.done", logprobs=[], **{name: said})
            events += self._about_text("content_part.done", part=part)
            events += self._item("done", self._message)
            self._items.append(self._message)
        sent = [item.get("id") for item in self._items]
        events += self._send([item for item in items if item.get("id") not in sent])
        first = self._first or {}
        response = _completed(first | self._last | {"id": first.get("id")}, self._items)
        if not withholds and self._last.get("status") == "incomplete":
            response |= {x: self._last.get(x) for x in ("status", "incomplete_details")}
        return events + self._event(response["status"], response=self.marked(response, field))

    def _input(self) -> list[Any]:
        given = self._fields.get("input") or []
        return given if isinstance(given, list) else [{"role": "user", "content": given}]

    def _content(self, text: str, withholds: bool) -> Json:
        if withholds and self.is_json:
            return {"type": "refusal", "refusal": text}
        return {"type": "output_text", "text": text, "annotations": []}

    def _begin(self, response: Json) -> bytes:
        if self._first is not None:
            return b""
        self._first = response | {"output": []}
        return self._event("created", response=self._first)

    def _send(self, items: list[Json]) -> bytes:
        events = b""
        for item in _others(items):
            if item.get("type") == "function_call":
                events += self._item("added", item | {"arguments": ""})
                own = {"item_id": item.get("id"), "output_index": len(self._items)}
                text = item.get("arguments")
                events += self._event("function_call_arguments.delta", delta=text, **own)
                events += self._event("function_call_arguments.done", arguments=text, **own)
            else:
                events += self._item("added", item)
            events += self._item("done", item)
            self._items.append(item)
        return events

    def _item(self, stage: str, item: Json) -> bytes:
        return self._event(f"output_item.{stage}", output_index=len(self._items), item=item)

    def _about_text(self, kind: str, **more: Any) -> bytes:
        place = {"item_id": self._message_id, "output_index": len(self._items), "content_index": 0}
        return self._event(kind, **place, **more)

    def _event(self, kind: str, **more: Any) -> bytes:
        name = f"response.{kind}"
        return written({"type": name, "sequence_number": next(self._numbers), **more}, name)


def _as_message(item: Any) -> Any:
    if not isinstance(item, dict) or "role" in item:
        return item
    if item.get("type") in _CALLS:
        function = {"name": item.get("name"), "arguments": item.get("arguments", item.get("input"))}
        return {"role": "assistant", "tool_calls": [{"id": item.get("call_id"), **function}]}
    if item.get("type") not in [f"{kind}_output" for kind in _CALLS]:
        return {"role": "assistant"}
    output = item.get("output")
    content = output if isinstance(output, str | list) else json.dumps(output)
    return {"role": "tool", "tool_call_id": item.get("call_id"), "content": content}


def _message(own: Any, part: Json) -> Json:
    kind = {"type": "message", "role": "assistant", "status": "completed"}
    return {"id": own, **kind, "content": [part]}


def _others(items: list[Json]) -> list[Json]:
    """All but the messages, and without the words of any reasoning."""
    silent: Json = {"summary": [], "content": []}
    return [
        item | silent if item.get("type") == "reasoning" else item
        for item in items
        if item.get("type") != "message"
    ]


def _completed(response: Json, items: list[Json]) -> Json:
    rest = {name: value for name, value in response.items() if name != "output_text"}
    return rest | {
        "output": items,
        "status": "completed",
        "error": None,
        "incomplete_details": None,
    }
