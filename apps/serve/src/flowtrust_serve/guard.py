"""Around every request: the API key, the clock, and a fault as JSON."""

from dataclasses import dataclass
from secrets import compare_digest
from time import monotonic

from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from flowtrust_serve.exchange import refusal
from flowtrust_serve.faults import FaultError
from flowtrust_serve.service import Service

_OPEN = ("/health", "/openapi.json")
_OWN_HEADER = b"x-flowtrust-key"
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

        try:
            self._admit(scope)
            await self.app(scope, receive, sending)
        except ClientDisconnect:
            pass
        except Exception as error:
            fault = FaultError.of(error)
            if status is None:
                await refusal(fault, scope["path"])(scope, receive, sending)
        finally:
            route = getattr(scope.get("route"), "path", "other")
            self.service.metrics.latency.labels(route, status or _LEFT).observe(monotonic() - start)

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
    return name == _OWN_HEADER and compare_digest(value, key)
