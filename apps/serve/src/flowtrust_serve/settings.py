"""What the service was started with."""

from dataclasses import dataclass, field
from ipaddress import ip_address
from pathlib import Path
from typing import Literal, TypeAlias

OnFail: TypeAlias = Literal["flag", "block", "trim", "retry"]


@dataclass(frozen=True)
class Loading:
    """The models. None leaves a setting to the calibrator."""

    model: str | None = None
    reranker: str | None = None
    calibrator: Path | None = None
    device: str = "auto"
    verifier: str | None = None


@dataclass(frozen=True)
class Limits:
    """Tokens are those of `sizing.py`.

    Attributes:
        queue_rows: Rows that are waiting or being worked on, of all callers together.
        batch_tokens: A batch has at most this many. A longer row is worked on beside the batches.
        held_tokens: Of all the passages that the proxy keeps ready for replies under way.
        check_seconds: How long the proxy waits for a verdict once the reply is whole.
        stop_seconds: How long the requests under way get once the service is told to stop.
    """

    body_bytes: int = 16 << 20
    body_seconds: float = 60
    request_rows: int = 64
    row_tokens: int = 16_000
    row_statements: int = 200
    queue_rows: int = 256
    batch_tokens: int = 4_000
    held_tokens: int = 32_000
    reply_bytes: int = 64 << 20
    upstream_seconds: float = 600
    check_seconds: float = 60
    stop_seconds: float = 25


@dataclass(frozen=True)
class Asked:
    """What a caller wants of a verdict."""

    max_risk: float | None = None
    confidence_level: float = 0.9
    brief: bool = True


@dataclass(frozen=True)
class Policy:
    """What the proxy does with a reply that fails."""

    on_fail: OnFail = "flag"
    fallback: str = "I can't confirm an answer from the sources."


@dataclass(frozen=True)
class Settings:
    """`asked` and `policy` hold for a request that doesn't say otherwise.

    Attributes:
        hosts: The names, beside the loopback ones, that Host and Origin may have. None is any.
    """

    limits: Limits = Limits()
    asked: Asked = Asked()
    upstream: str | None = None
    key: str | None = field(default=None, repr=False)
    policy: Policy = Policy()
    hosts: tuple[str, ...] | None = ()
    log: Path | None = None


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return host.lower() == "localhost"
