"""The port of a command that serves."""

import socket

from flowtrust.errors import FlowtrustError


def listening(host: str, port: int) -> socket.socket:
    """Fails at once if the address can't be used, before a server takes seconds to import."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host.strip("[]"), port), family=family, backlog=2048)
    except OSError as error:
        raise FlowtrustError(
            f"Can't listen on {host}, port {port}; choose another --port or --host."
        ) from error
