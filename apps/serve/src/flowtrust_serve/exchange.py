"""What every route does with a request: hold its body, notice a caller leaving, and refuse."""

import asyncio
from collections.abc import Awaitable
from typing import TypeVar

from fastapi import Request
from fastapi.responses import JSONResponse
from pydantic import BaseModel, ValidationError
from starlette.requests import ClientDisconnect

from flowtrust_serve.faults import FaultError, Kind
from flowtrust_serve.settings import Limits

Result = TypeVar("Result")
Shape = TypeVar("Shape", bound=BaseModel)
_STATUS: dict[Kind, int] = {
    "unauthorized": 401,
    "forbidden": 403,
    "not_found": 404,
    "method": 405,
    "slow": 408,
    "too_large": 413,
    "bad_input": 422,
    "busy": 429,
    "upstream": 502,
    "loading": 503,
    "timeout": 504,
}


def refusal(fault: FaultError, path: str) -> JSONResponse:
    """On the proxy's routes, `error` has the shape that OpenAI's clients read."""
    headers, content = {}, dict[str, object](fault.to_dict())
    if fault.retry_after is not None:
        headers["Retry-After"] = str(max(1, fault.retry_after))
    if fault.kind == "unauthorized":
        headers["WWW-Authenticate"] = "Bearer"
    if path.startswith(("/v1/", "/openai/")) and path not in ("/v1/assess", "/v1/promptfoo"):
        content = fault.for_openai()
    return JSONResponse(content, _STATUS.get(fault.kind, 500), headers)


async def body_of(request: Request, limits: Limits) -> bytes:
    """A body past the limit is refused by its stated length, or else as soon as it passes it."""
    too_large = FaultError(
        "too_large", f"The body is over the limit of {limits.body_bytes:,} bytes."
    )
    if int(request.headers.get("content-length", 0)) > limits.body_bytes:
        raise too_large
    body = bytearray()
    try:
        async with asyncio.timeout(limits.body_seconds):
            async for piece in request.stream():
                if len(body) + len(piece) > limits.body_bytes:
                    raise too_large
                body += piece
    except TimeoutError:
        sentence = f"The body did not arrive within {limits.body_seconds:g} seconds."
        raise FaultError("slow", sentence) from None
    return bytes(body)


async def body_as(shape: type[Shape], request: Request, limits: Limits) -> Shape:
    try:
        return await asyncio.to_thread(shape.model_validate_json, await body_of(request, limits))
    except ValidationError as error:
        first = error.errors()[0]
        place = f"The field '{first['loc'][0]}'" if first["loc"] else "The body"
        raise FaultError("bad_input", f"{place} is not valid: {first['msg']}.") from None


async def while_connected(request: Request, work: Awaitable[Result]) -> Result:
    """Cancels the work if the caller leaves. The body must have been read."""
    task, left = asyncio.ensure_future(work), asyncio.ensure_future(request.receive())
    try:
        await asyncio.wait([task, left], return_when=asyncio.FIRST_COMPLETED)
        if not task.done():
            raise ClientDisconnect
        return task.result()
    finally:
        task.cancel()
        left.cancel()
