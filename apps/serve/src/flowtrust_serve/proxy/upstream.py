"""The one place that requests are sent to."""

from collections.abc import AsyncIterator, Iterable, Iterator
from contextlib import contextmanager
from typing import Literal
from urllib.parse import unquote

import httpx
from fastapi import Request
from flowtrust import FlowtrustError

from flowtrust_serve.faults import FaultError
from flowtrust_serve.proxy.events import is_stream
from flowtrust_serve.settings import Limits

# These describe one connection or one encoding of the body, and neither is passed on.
_OF_ONE_HOP = frozenset(
    b"connection keep-alive proxy-authenticate proxy-authorization te trailer transfer-encoding "
    b"upgrade expect host content-length accept-encoding date server".split()
)
_BEGINNING = 12  # bytes that tell a stream from a document


class Reply:
    """The upstream's status and headers, and its body as it comes. Close it in the end."""

    def __init__(self, response: httpx.Response, most_bytes: int) -> None:
        self.status, self.close, self._most = response.status_code, response.aclose, most_bytes
        headers = _passed_on(response.headers.raw)
        self.headers = [one for one in headers if one[0] != b"content-encoding"]  # it is decoded
        self._type = response.headers.get("content-type", "").lower()
        self._rest, self._beginning = response.aiter_bytes(), b""

    async def form(self) -> Literal["events", "json", "other"]:
        """By its first bytes, since servers mislabel streams. A labelled one is not waited for."""
        if self._type.startswith("text/event-stream"):
            return "events"
        with _explained():
            while len(self._beginning) < _BEGINNING and (piece := await anext(self._rest, b"")):
                self._beginning += piece
        if is_stream(self._beginning):
            return "events"
        return "json" if "json" in self._type else "other"

    async def pieces(self, bounded: bool = True) -> AsyncIterator[bytes]:
        size, piece = 0, self._beginning
        with _explained():
            while piece or (piece := await anext(self._rest, b"")):
                if (size := size + len(piece)) > self._most and bounded:
                    sentence = f"The upstream's reply is over the limit of {self._most:,} bytes."
                    raise FaultError("upstream", sentence)
                yield piece
                piece = b""

    async def read(self) -> bytes:
        return b"".join([piece async for piece in self.pieces()])


class Upstream:
    """A bare transport: it keeps no caller's cookies, and follows no redirect or proxy setting."""

    def __init__(self, address: str, limits: Limits) -> None:
        try:
            base = httpx.URL(address)
        except httpx.InvalidURL:
            base = httpx.URL()
        if base.scheme not in ("http", "https") or not base.host:
            raise FlowtrustError("The upstream must be a URL, such as http://127.0.0.1:11434/v1.")
        if base.userinfo or base.query:
            raise FlowtrustError("The upstream's URL can't hold a login or a query.")
        path, seconds = base.raw_path.rstrip(b"/"), limits.upstream_seconds
        self._base, self._most_bytes = base, limits.reply_bytes
        self._roots = {b"v1": path or b"/v1"}
        if not path or path.endswith((b"/openai", b"/openai/v1")):  # as Azure's are
            self._roots[b"openai"] = path.removesuffix(b"/v1") or b"/openai"
        self._timeout = httpx.Timeout(seconds, connect=min(seconds, 10)).as_dict()
        self._transport = httpx.AsyncHTTPTransport(limits=httpx.Limits(max_connections=None))

    async def send(self, request: Request, body: bytes) -> Reply:
        first, _, rest = request.scope["raw_path"][1:].partition(b"/")
        if first not in self._roots or ".." in unquote(rest).replace("\\", "/").split("/"):
            raise FaultError("not_found", "The path leads outside the upstream's base URL.")
        path, query = self._roots[first] + b"/" + rest, request.scope["query_string"]
        url = self._base.copy_with(raw_path=path + (b"?" + query if query else b""))
        headers = [*_passed_on(request.headers.raw), (b"accept-encoding", b"identity")]
        own = {"timeout": self._timeout}
        with _explained():
            response = await self._transport.handle_async_request(
                httpx.Request(request.method, url, headers=headers, content=body, extensions=own)
            )
        return Reply(response, self._most_bytes)

    async def close(self) -> None:
        await self._transport.aclose()


def _passed_on(headers: Iterable[tuple[bytes, bytes]]) -> list[tuple[bytes, bytes]]:
    return [(name.lower(), value) for name, value in headers if name.lower() not in _OF_ONE_HOP]


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except httpx.TimeoutException:
        raise FaultError("timeout", "The upstream did not answer in time.") from None
    except httpx.ConnectError:
        raise FaultError("upstream", "The upstream can't be reached.") from None
    except httpx.HTTPError:
        raise FaultError("upstream", "The upstream broke off its reply.") from None
