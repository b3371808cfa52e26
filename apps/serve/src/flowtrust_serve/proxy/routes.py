"""The routes that an OpenAI client calls."""

import asyncio
import json
from dataclasses import dataclass
from typing import Any

from fastapi import APIRouter, Request, Response
from starlette.exceptions import HTTPException
from starlette.types import Receive, Scope, Send

from flowtrust_serve.exchange import body_of, while_connected
from flowtrust_serve.proxy import replies, upstream
from flowtrust_serve.proxy.checking import Check
from flowtrust_serve.schemas import CHAT_BODY

router = APIRouter()
_METHODS = ["GET", "POST", "PUT", "PATCH", "DELETE", "HEAD", "OPTIONS"]


@router.post(
    "/v1/chat/completions",
    responses={"default": {"description": "The upstream's reply, or an error in OpenAI's shape."}},
    openapi_extra=CHAT_BODY,
)
async def chat(request: Request) -> Response:
    """The upstream's reply, with a field `flowtrust`: the verdict, or why there is none."""
    body = await body_of(request, request.app.state.service.limits)
    return _Relayed(request, *await asyncio.to_thread(_split, body))


@router.api_route("/v1/{rest:path}", methods=_METHODS, include_in_schema=False)
async def other(request: Request) -> Response:
    """Such as the list of models, and embeddings."""
    if request.url.path in ("/v1/assess", "/v1/chat/completions"):
        raise HTTPException(405, headers={"Allow": "POST"})
    return _Relayed(request, await body_of(request, request.app.state.service.limits), None)


@dataclass(frozen=True)
class _Chat:
    fields: Any
    options: Any


def _split(body: bytes) -> tuple[bytes, _Chat]:
    """The body for the upstream, which is the caller's own unless that has a field `flowtrust`."""
    try:
        fields = json.loads(body)
    except (ValueError, RecursionError):
        fields = None  # the upstream says what is wrong with it
    if not isinstance(fields, dict) or "flowtrust" not in fields:
        return body, _Chat(fields, {})
    options = fields.pop("flowtrust") or {}
    return json.dumps(fields).encode(), _Chat(fields, options)


class _Relayed(Response):
    """The whole exchange with the upstream, so that it ends whenever the caller leaves."""

    def __init__(self, request: Request, body: bytes, chat: _Chat | None) -> None:
        super().__init__()
        self._request, self._body, self._chat = request, body, chat

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        state, chat = self._request.app.state, self._chat
        check = Check(state.service, chat.fields, chat.options) if chat else None
        try:
            await while_connected(self._request, self._relay(state.upstream, check, send))
        finally:
            if check:
                check.close()
        await send({"type": "http.response.body"})

    async def _relay(self, source: upstream.Upstream, check: Check | None, send: Send) -> None:
        async def start() -> None:
            headers = upstream.headers_of(reply)
            await send({"type": "http.response.start", "status": status, "headers": headers})

        async def write(content: bytes) -> None:
            await send({"type": "http.response.body", "body": content, "more_body": True})

        reply = await source.send(self._request, self._body)
        status, pieces = reply.status_code, upstream.pieces(reply)
        try:
            if check is None or status != 200:
                await start()
                async for piece in pieces:
                    await write(piece)
            elif reply.headers.get("content-type", "").startswith("text/event-stream"):
                await start()
                await replies.Relay(check, write).run(pieces)
            else:
                content = await replies.whole(b"".join([piece async for piece in pieces]), check)
                await start()
                await write(content)
        finally:
            await reply.aclose()
