"""Listen at once, load the models, and stop without dropping the work in hand."""

import asyncio
import os
import signal
import socket
from contextlib import ExitStack, suppress
from threading import Thread, Timer
from time import sleep

import uvicorn
from fastapi import FastAPI
from flowtrust.cli import terminal

from flowtrust_serve.app import build
from flowtrust_serve.backends import started
from flowtrust_serve.service import Service
from flowtrust_serve.settings import Loading, Settings

_EXIT_SECONDS = 3


class _Stop(BaseException):
    """Not an Exception, so that no library takes it for a fault of its own."""


class Listener:
    """uvicorn on a thread, which leaves the main one to the models and the signals."""

    def __init__(self, app: FastAPI, bound: socket.socket) -> None:
        # An access log would hold what callers put in a URL.
        config = uvicorn.Config(app, log_level="warning", access_log=False, ws="none")
        config.timeout_graceful_shutdown = app.state.service.limits.stop_seconds
        self._server = uvicorn.Server(config)
        self._thread = Thread(target=self._server.run, args=([bound],), daemon=True)
        self._thread.start()

    def wait(self) -> None:
        while self._thread.is_alive():
            sleep(0.05)  # a `join` that a signal interrupts can take the thread for ended

    def stop(self) -> None:
        """Take no more requests, and return when those under way are answered or out of time."""
        self._server.should_exit = True
        self.wait()


def run(
    settings: Settings, bound: socket.socket, loading: Loading, ray: str | None, replicas: int
) -> None:
    service = Service(settings)
    listener, (host, port) = Listener(build(service), bound), bound.getsockname()[:2]
    address = f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
    with suppress(_Stop), ExitStack() as stack:
        stack.callback(listener.stop)
        _stop_on_signal()
        terminal.errors.print(f"Listening at {address}, and loading the models.")
        backend = stack.enter_context(started(loading, ray, replicas))
        stack.callback(listener.stop)  # before the backend, which the work in hand needs
        _stop_on_signal()  # Ray takes SIGTERM for itself as it starts
        service.open(backend, asyncio.run(backend.call("describe")))
        terminal.errors.print("Ready.")
        listener.wait()
    # Python would wait for a thread that is still in a model, though its caller is gone.
    deadline = Timer(_EXIT_SECONDS, os._exit, [0])
    deadline.daemon = True
    deadline.start()


def _stop_on_signal() -> None:
    """The first SIGTERM or Ctrl-C raises `_Stop`. A second ends the process at once."""
    numbers = signal.SIGTERM, signal.SIGINT

    def stop(*_: object) -> None:
        for number in numbers:
            signal.signal(number, signal.SIG_DFL)
        raise _Stop

    for number in numbers:
        signal.signal(number, stop)
