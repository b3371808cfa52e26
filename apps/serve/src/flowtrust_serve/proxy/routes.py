"""The routes that an OpenAI client calls."""

import asyncio
import json
import re
from collections.abc import Awaitable, Callable
from contextlib import aclosing
from functools import partial
from typing import Any

from fastapi import APIRouter, Request, Response
from flowtrust.chat import Chat
from starlette.exceptions import HTTPException
from starlette.types import Receive, Scope, Send

from flowtrust_serve.checking import Check
from flowtrust_serve.exchange import body_of, while_connected
from flowtrust_serve.faults import FaultError
from flowtrust_serve.proxy.completions import Completions
from flowtrust_serve.proxy.dialect import Dialect
from flowtrust_serve.proxy.events import Json, object_in, objects
from flowtrust_serve.proxy.relay import Relay
from flowtrust_serve.proxy.responses import Responses
from flowtrust_serve.schemas import CHAT_BODY, RESPONSES_BODY
from flowtrust_serve.service import Service

router = APIRouter()
_METHODS = ["GET", "POST", "PUT", "PATCH", "DELETE", "HEAD", "OPTIONS"]
_OWN_ROUTES = ("/v1/assess", "/v1/promptfoo", "/v1/chat/completions", "/v1/responses")
_REPLY: Any = {"default": {"description": "The upstream's reply, or an error in OpenAI's shape."}}
_GIVES_NO_ANSWER = re.compile(
    r"/(?:v1|openai(?:/v1|/deployments/[^/]+)?)"
    r"/(?:models|embeddings|moderations|rerank|files|uploads|vector_stores|images|audio)(?:/|$)"
)


@router.post("/v1/chat/completions", responses=_REPLY, openapi_extra=CHAT_BODY)
async def chat(request: Request) -> Response:
    """The upstream's reply, with a field `flowtrust`: the verdict, or why there is none."""
    return await _relayed(request)


@router.post("/v1/responses", responses=_REPLY, openapi_extra=RESPONSES_BODY)
async def responses(request: Request) -> Response:
    """The upstream's response, with a field `flowtrust`."""
    return await _relayed(request)


@router.api_route("/v1/{rest:path}", methods=_METHODS, include_in_schema=False)
@router.api_route("/openai/{rest:path}", methods=_METHODS, include_in_schema=False)
async def other(request: Request) -> Response:
    """Such as the list of models, and Azure's paths."""
    if request.url.path in _OWN_ROUTES:
        raise HTTPException(405, headers={"Allow": "POST"})
    return await _relayed(request)


async def _relayed(request: Request) -> Response:
    service: Service = request.app.state.service
    body, fields, options = await asyncio.to_thread(_split, await body_of(request, service.limits))
    asked, policy = service.options(options)
    path = request.scope["path"]
    if (dialect := _dialect(path, fields) if request.method == "POST" else None) is not None:
        documents = options.get("documents")
        documents = fields.get("documents") if documents is None else documents

        def read() -> Chat:
            return Chat.of(dialect.messages(), documents, retrieves=dialect.retrieves)

        def run(relay: Relay) -> Awaitable[None]:
            return relay.checked(
                body, dialect, Check(service, read, asked, dialect.is_json), policy
            )

        return _Relayed(request, run)
    if _GIVES_NO_ANSWER.match(path) or request.method not in ("GET", "POST"):
        return _Relayed(request, lambda relay: relay.passed(body))
    if policy.on_fail != "flag":
        raise FaultError(
            "bad_input",
            "This route's reply can't be checked, so it is withheld. Use /v1/chat/completions or "
            "/v1/responses.",
        )
    return _Relayed(request, lambda relay: relay.marked_unchecked(body))


def _dialect(path: str, fields: Json) -> Dialect | None:
    """However the path is spelt, as an upstream may overlook its case and its slashes."""
    parts = [part for part in path.lower().split("/") if part]
    if parts[-2:] == ["chat", "completions"]:
        return Completions(fields)
    return Responses(fields) if parts[-1] == "responses" else None


def _split(body: bytes) -> tuple[bytes, Json, Any]:
    """The body for the upstream, its fields, and our own field.

    The body is the caller's own unless it has that field. A message that came back from an
    earlier reply may have one too.
    """
    fields = object_in(body) or {}  # the upstream says what is wrong with any other body
    holders = [one for one in (fields, *objects(fields.get("messages"))) if "flowtrust" in one]
    options = fields.get("flowtrust")
    for holder in holders:
        del holder["flowtrust"]
    return (
        json.dumps(fields).encode() if holders else body,
        fields,
        {} if options is None else options,
    )


class _Relayed(Response):
    """The whole exchange with the upstream, so that it ends whenever the caller leaves."""

    def __init__(self, request: Request, run: Callable[[Relay], Awaitable[None]]) -> None:
        super().__init__()
        self._request, self._run = request, run

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def exchange() -> None:
            ask = partial(self._request.app.state.upstream.send, self._request)
            async with aclosing(Relay(ask, send)) as relay:
                await self._run(relay)

        await while_connected(self._request, exchange())
        await send({"type": "http.response.body"})
