"""LiteLLM's generic guardrail. It calls once with the messages, and again with only the reply."""

import asyncio
from collections import OrderedDict
from time import monotonic
from typing import Any, Literal

from fastapi import APIRouter, Request
from flowtrust import FlowtrustError
from flowtrust.chat import Chat
from pydantic import BaseModel

from flowtrust_serve.checking import Check, checked
from flowtrust_serve.exchange import body_as, while_connected
from flowtrust_serve.faults import FaultError
from flowtrust_serve.gate import Gate
from flowtrust_serve.schemas import body_for, faults
from flowtrust_serve.service import Service
from flowtrust_serve.sizing import tokens_in

router = APIRouter()
_MOST_CALLS = 2000


class Call(BaseModel):
    input_type: Literal["request", "response"]
    litellm_call_id: str | None = None
    structured_messages: list[Any] | None = None
    texts: list[str] | None = None
    additional_provider_specific_params: dict[str, Any] | None = None


class Action(BaseModel):
    action: Literal["NONE", "BLOCKED", "GUARDRAIL_INTERVENED"] = "NONE"
    blocked_reason: str | None = None
    texts: list[str] | None = None


class Calls:
    """Each recent call's sources. A stream is checked several times, so they stay for a while."""

    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        self._chats: OrderedDict[str | None, tuple[float, Chat | FaultError]] = OrderedDict()

    def keep(self, key: str | None, chat: Chat | FaultError) -> None:
        self._chats.pop(key, None)
        self._chats[key] = monotonic() + self._seconds, chat
        while len(self._chats) > _MOST_CALLS or next(iter(self._chats.values()))[0] < monotonic():
            self._chats.popitem(last=False)

    def chat(self, key: str | None) -> Chat:
        if key is None or (kept := self._chats.get(key)) is None:
            sentence = "Its messages are not known; run the guardrail in the mode pre_call too."
            raise FaultError("bad_input", sentence)
        if isinstance(kept[1], FaultError):
            raise kept[1]
        return kept[1]


@router.post(
    "/beta/litellm_basic_guardrail_api",
    responses=faults(401, 408, 413, 422),
    response_model_exclude_none=True,
    openapi_extra=body_for(Call),
)
async def guardrail(request: Request) -> Action:
    """Blocks a reply that fails, unless the guardrail's own `on_fail` is `trim` or `flag`."""
    service: Service = request.app.state.service
    calls: Calls = request.app.state.litellm_calls
    call = await body_as(Call, request, service.limits)
    # Not the service's own `on_fail`: in a stream, LiteLLM drops a trimmed text and sends its own.
    options = {"on_fail": "block"} | (call.additional_provider_specific_params or {})
    asked, policy = service.options(options)
    if call.input_type == "request":
        chat = await asyncio.to_thread(_chat, call, options.get("documents"), service)
        calls.keep(call.litellm_call_id, chat)
        return Action()
    texts = [*(call.texts or ())]
    if len(texts) > (most := service.limits.request_rows):
        raise FaultError("too_large", f"There are {len(texts):,} texts; the limit is {most:,}.")
    for at, text in enumerate(texts):
        if not text.strip():
            continue
        gate = Gate(policy, Check(service, lambda: calls.chat(call.litellm_call_id), asked))
        outcome = await while_connected(request, checked(gate.check, text))
        texts[at] = await gate.close()
        if gate.withholds and policy.on_fail in ("block", "retry"):
            why = f" The reply was not checked. {outcome}" * isinstance(outcome, FaultError)
            return Action(action="BLOCKED", blocked_reason=policy.fallback + why)
    if policy.on_fail == "trim" and texts != (call.texts or []):
        return Action(action="GUARDRAIL_INTERVENED", texts=texts)
    return Action()


def _chat(call: Call, documents: Any, service: Service) -> Chat | FaultError:
    try:
        chat = Chat.of(call.structured_messages, documents)
        tokens_in(chat.example, service.limits)  # so that what is kept is bounded
    except (FlowtrustError, FaultError) as error:
        fault = FaultError.of(error)
        return FaultError(fault.kind, str(fault))  # a traceback would hold the messages
    return chat
