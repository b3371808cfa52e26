"""Join a Ray cluster, or start one that sends nothing anywhere."""

import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from typing import Any
from unittest.mock import patch

from flowtrust.errors import FlowtrustError

# Ray reads these as it is imported.
_ENVIRONMENT = {
    "RAY_USAGE_STATS_ENABLED": "0",
    # Despite its name, this binds a local instance to the loopback address on every system.
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
}
_DEFAULTS = {
    # Under `uv run`, Ray would otherwise upload the folder and build an environment per worker.
    "RAY_ENABLE_UV_RUN_RUNTIME_ENV": "0",
    # Ray's core would print a page of its own beside the sentence about a worker that died.
    "RAY_BACKEND_LOG_LEVEL": "fatal",
}


@contextmanager
def connected(address: str, part: str = "ray", extra: str = "flowtrust[ray]") -> Iterator[Any]:
    """The `ray` module, joined to a cluster. "local" starts one on the loopback address.

    `part` is the library of Ray's that will be used, and `extra` is what installs it.
    """
    os.environ.update(_ENVIRONMENT if address == "local" else {"RAY_USAGE_STATS_ENABLED": "0"})
    for name, value in _DEFAULTS.items():
        os.environ.setdefault(name, value)
    try:
        import ray

        import_module(part)
    except ImportError as error:
        raise FlowtrustError(f"Ray is an extra: install {extra}.") from error
    if ray.is_initialized():
        yield ray
        return
    logging.getLogger(part).setLevel(logging.ERROR)
    try:
        # Even with the dashboard and usage statistics off, Ray starts a server that asks the cloud
        # metadata addresses where it is running. Nothing here needs that server.
        with patch("ray._private.services.start_api_server", return_value=("", None)):
            ray.init(
                address, include_dashboard=False, log_to_driver=False, logging_level=logging.ERROR
            )
    except (ConnectionError, ValueError) as error:
        raise FlowtrustError(f"Can't reach a Ray cluster at '{address}'.") from error
    try:
        yield ray
    finally:
        ray.shutdown()
