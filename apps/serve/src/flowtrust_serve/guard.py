"""Around every request: its Host and Origin, the API key, the clock, and a fault as JSON."""

import re
from base64 import b64decode
from contextlib import suppress
from dataclasses import dataclass
from secrets import compare_digest
from time import monotonic

from opentelemetry import context, propagate
from starlette.datastructures import Headers
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from flowtrust_serve.exchange import refusal
from flowtrust_serve.faults import FaultError
from flowtrust_serve.service import Service
from flowtrust_serve.settings import is_loopback

_OPEN = ("/health", "/openapi.json")
_OWN_HEADER = b"x-flowtrust-key"
_HOST = re.compile(r"(?:[a-z]+://)?(\[[^\]]*\]|[^:/]*)(?::\d+)?")
_LEFT = 499  # the status that is counted when the caller left before an answer


@dataclass(frozen=True)
class Guard:
    app: ASGIApp
    service: Service

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)
        start, status = monotonic(), None

        async def sending(message: Message) -> None:
            nonlocal status
            status = message.get("status", status)
            await send(message)

        # A verdict's event then belongs to the caller's trace.
        trace = context.attach(propagate.extract(Headers(scope=scope), context.get_current()))
        try:
            self._require_own_host(Headers(scope=scope))
            self._admit(scope)
            await self.app(scope, receive, sending)
        except ClientDisconnect:
            pass
        except Exception as error:
            fault = FaultError.of(error)
            if status is None:
                await refusal(fault, scope["path"])(scope, receive, sending)
        finally:
            context.detach(trace)
            route = getattr(scope.get("route"), "path", "other")
            self.service.metrics.latency.labels(route, status or _LEFT).observe(monotonic() - start)

    def _require_own_host(self, headers: Headers) -> None:
        """A web page can reach the loopback address too, even under its own site's name."""
        if (allowed := self.service.settings.hosts) is None:
            return
        for name in "Host", "Origin":
            for value in headers.getlist(name):
                host = match[1] if (match := _HOST.fullmatch(value.lower())) else ""
                if not is_loopback(host) and host not in allowed:
                    sentence = f"The request's {name} is not this machine; see --allow-host."
                    raise FaultError("forbidden", sentence)

    def _admit(self, scope: Scope) -> None:
        """The header that holds the key is removed, so that no upstream sees it."""
        key = (self.service.settings.key or "").encode()
        others = [header for header in scope["headers"] if not (key and _holds(key, *header))]
        if key and len(others) == len(scope["headers"]) and scope["path"] not in _OPEN:
            raise FaultError(
                "unauthorized",
                "Send the service's key as 'Authorization: Bearer KEY' or 'X-Flowtrust-Key: KEY'.",
            )
        scope["headers"] = [header for header in others if header[0] != _OWN_HEADER]


def _holds(key: bytes, name: bytes, value: bytes) -> bool:
    if name == b"authorization" and value[:7].lower() == b"bearer ":
        return compare_digest(value[7:].strip(), key)
    if name == b"authorization" and value[:6].lower() == b"basic ":  # a URL's password
        with suppress(ValueError):
            return compare_digest(b64decode(value[6:]).partition(b":")[2], key)
    return name in (_OWN_HEADER, b"x-api-key", b"api-key") and compare_digest(value, key)
