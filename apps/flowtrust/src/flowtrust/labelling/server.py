"""The page's server. It answers only its own page, on this machine."""

import json
import secrets
import threading
from contextlib import suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from importlib.resources import files
from typing import Any

from flowtrust.errors import FlowtrustError
from flowtrust.labelling.labeller import Labeller

_MAX_BODY_BYTES = 1 << 20
_FILES = {
    "": ("page.html", "text/html"),
    "page.js": ("page.js", "text/javascript"),
    "page.css": ("page.css", "text/css"),
}
_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "default-src 'self'; img-src data:; frame-ancestors 'none'",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class Server(ThreadingHTTPServer):
    """Its address holds a secret, since other users of this machine can reach the port too."""

    def __init__(self, labeller: Labeller, port: int) -> None:
        try:
            super().__init__(("127.0.0.1", port), _Handler)
        except OSError as error:
            raise FlowtrustError(f"Can't listen on port {port}.", setting="port") from error
        self.labeller, self.lock, self.secret = labeller, threading.Lock(), secrets.token_hex(16)
        self.address = f"http://127.0.0.1:{self.server_port}/{self.secret}/"


class _Handler(BaseHTTPRequestHandler):
    server: Server
    timeout = 30

    def do_GET(self) -> None:
        route, labeller = self._route(), self.server.labeller
        if route in _FILES:
            name, kind = _FILES[route]
            self._send(HTTPStatus.OK, files(__package__).joinpath(name).read_bytes(), kind)
        elif route == "state":
            with self.server.lock:
                state = labeller.state()
            self._send_json(HTTPStatus.OK, state)
        elif route == "advice":  # without the lock, as it can take a second
            self._send_json(HTTPStatus.OK, labeller.advice())
        else:
            self._refuse()

    def do_POST(self) -> None:
        route, labeller = self._route(), self.server.labeller
        if route not in ("label", "undo") or "Origin" not in self.headers:
            self._refuse()
            return
        try:
            body = self._body()
            with self.server.lock:
                if route == "label":
                    labeller.add(body.get("key"), body.get("supported"))
                else:
                    labeller.undo()
                state = labeller.state()
        except (ValueError, RecursionError) as error:
            self._send_json(HTTPStatus.BAD_REQUEST, {"error": str(error)})
        except OSError as error:
            self._send_json(HTTPStatus.INTERNAL_SERVER_ERROR, {"error": f"Not saved: {error}."})
        else:
            self._send_json(HTTPStatus.OK, state)

    def _route(self) -> str | None:
        """None for another site's page, even one whose name was made to point at this machine."""
        host = self.headers.get("Host", "")
        secret, slash, route = self.path.removeprefix("/").partition("/")
        own = (
            host.partition(":")[0] in ("127.0.0.1", "localhost")  # a tunnel may change the port
            and self.headers.get("Origin") in (None, f"http://{host}")
            and secrets.compare_digest(secret.encode(), self.server.secret.encode())
        )
        return route if own and slash else None

    def _body(self) -> dict[str, Any]:
        size = int(self.headers.get("Content-Length", 0))
        if not 0 <= size <= _MAX_BODY_BYTES:
            raise FlowtrustError(f"The request is over the limit of {_MAX_BODY_BYTES >> 20} MiB.")
        if not isinstance(body := json.loads(self.rfile.read(size)), dict):
            raise FlowtrustError("The request must be a JSON object.")
        return body

    def _refuse(self) -> None:
        error = "Open the address that `flowtrust label` printed."
        self._send_json(HTTPStatus.FORBIDDEN, {"error": error})

    def _send_json(self, status: HTTPStatus, value: object) -> None:
        self._send(status, json.dumps(value).encode(), "application/json")

    def _send(self, status: HTTPStatus, content: bytes, kind: str) -> None:
        self.send_response(status)
        own = {"Content-Type": f"{kind}; charset=utf-8", "Content-Length": str(len(content))}
        for name, value in (_HEADERS | own).items():
            self.send_header(name, value)
        with suppress(ConnectionError):  # the tab was closed
            self.end_headers()
            self.wfile.write(content)

    def log_message(self, format: str, *args: Any) -> None:
        """A line for each key press would bury the address."""
