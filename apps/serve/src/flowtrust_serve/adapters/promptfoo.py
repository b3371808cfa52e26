"""promptfoo's webhook assertion."""

import json
from contextlib import suppress
from typing import Any

from fastapi import APIRouter, Request
from flowtrust.chat import Chat
from pydantic import BaseModel, Field

from flowtrust_serve.checking import Check, checked, unchecked
from flowtrust_serve.exchange import body_as, while_connected
from flowtrust_serve.faults import FaultError
from flowtrust_serve.proxy.events import member
from flowtrust_serve.schemas import body_for, faults
from flowtrust_serve.service import Service

router = APIRouter()


class Assertion(BaseModel):
    output: Any
    context: dict[str, Any] = Field({}, description="With the test's `prompt` and `vars`.")


class Grade(BaseModel):
    """Always with `pass`, since some releases of promptfoo pass a reply that has none."""

    passed: bool = Field(serialization_alias="pass")
    score: float
    reason: str


@router.post(
    "/v1/promptfoo", responses=faults(401, 408, 413, 422), openapi_extra=body_for(Assertion)
)
async def assertion(request: Request) -> Grade:
    """The sources are the test's variable `context`, or else those in its prompt."""
    service: Service = request.app.state.service
    given = await body_as(Assertion, request, service.limits)
    is_json = not isinstance(given.output, str)
    check = Check(service, lambda: _chat(given.context), service.settings.asked, is_json)
    text = json.dumps(given.output) if is_json else given.output
    if isinstance(verdict := await while_connected(request, checked(check, text)), FaultError):
        return Grade(passed=False, score=0, reason=unchecked(verdict)["error"])
    passed = verdict.passes and not (check.chat and check.chat.obstacle)
    faulty = [line[2:] for line in verdict.feedback().splitlines() if line.startswith("- ")]
    fallback = "Every sentence is sound." if passed else verdict.guarantee or ""
    reason = " ".join([*(faulty or [fallback]), *verdict.caveats])
    return Grade(passed=passed, score=verdict.confidence, reason=reason)


def _chat(context: dict[str, Any]) -> Chat:
    variables = member(context, "vars")
    documents = variables.get("context")
    question = variables.get("query", variables.get("question"))
    prompt = str(question if documents is not None and question else context.get("prompt") or "")
    messages = [{"role": "user", "content": prompt}]
    with suppress(ValueError, RecursionError):  # a chat prompt comes as JSON
        messages = parsed if isinstance(parsed := json.loads(prompt), list) else messages
    return Chat.of(messages, documents if isinstance(documents, list | None) else [documents])
