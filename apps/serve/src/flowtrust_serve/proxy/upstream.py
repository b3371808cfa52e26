"""The one place that requests are sent to."""

from collections.abc import AsyncIterator, Iterable, Iterator
from contextlib import contextmanager
from urllib.parse import unquote

import httpx
from fastapi import Request
from flowtrust import FlowtrustError

from flowtrust_serve.faults import FaultError

# These describe one connection or one encoding of the body, and neither is passed on.
_OF_ONE_HOP = frozenset(
    b"connection keep-alive proxy-authenticate proxy-authorization te trailer transfer-encoding "
    b"upgrade expect host content-length accept-encoding date server".split()
)


class Upstream:
    """A bare transport: it keeps no caller's cookies, and follows no redirect or proxy setting."""

    def __init__(self, address: str, seconds: float) -> None:
        try:
            base = httpx.URL(address)
        except httpx.InvalidURL:
            base = httpx.URL()
        if base.scheme not in ("http", "https") or not base.host:
            raise FlowtrustError("The upstream must be a URL, such as http://127.0.0.1:11434/v1.")
        if base.userinfo or base.query:
            raise FlowtrustError("The upstream's URL can't hold a login or a query.")
        self._base, self._path = base, base.raw_path.rstrip(b"/") or b"/v1"
        self._timeout = httpx.Timeout(seconds, connect=min(seconds, 10)).as_dict()
        self._transport = httpx.AsyncHTTPTransport(limits=httpx.Limits(max_connections=None))

    async def send(self, request: Request, body: bytes) -> httpx.Response:
        """The reply's status and headers. Read its body with `pieces`, and then close it."""
        rest, query = request.scope["raw_path"].removeprefix(b"/v1"), request.scope["query_string"]
        if not rest.startswith(b"/") or ".." in unquote(rest).replace("\\", "/").split("/"):
            raise FaultError("not_found", "The path leads outside the upstream's base URL.")
        url = self._base.copy_with(raw_path=self._path + rest + (b"?" + query if query else b""))
        headers = [*_passed_on(request.headers.raw), (b"accept-encoding", b"identity")]
        own = {"timeout": self._timeout}
        with _explained():
            return await self._transport.handle_async_request(
                httpx.Request(request.method, url, headers=headers, content=body, extensions=own)
            )

    async def close(self) -> None:
        await self._transport.aclose()


async def pieces(reply: httpx.Response) -> AsyncIterator[bytes]:
    with _explained():
        async for piece in reply.aiter_bytes():
            yield piece


def headers_of(reply: httpx.Response) -> list[tuple[bytes, bytes]]:
    """For a body that `pieces` has decoded."""
    return [one for one in _passed_on(reply.headers.raw) if one[0] != b"content-encoding"]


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
