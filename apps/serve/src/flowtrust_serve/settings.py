"""What the service was started with."""

from dataclasses import dataclass, field
from pathlib import Path

from flowtrust import Example

_BYTES_IN_TOKEN = 4


@dataclass(frozen=True)
class Loading:
    """The models to load. None leaves a setting to the calibrator."""

    model: str | None = None
    reranker: str | None = None
    calibrator: Path | None = None
    device: str = "auto"


@dataclass(frozen=True)
class Limits:
    """Tokens are those of `tokens_in`.

    Attributes:
        queue_rows: Rows that are waiting or being worked on, of all callers together.
        batch_tokens: A batch has at most this many. A longer row is worked on beside the batches.
        held_tokens: Of all the passages that the proxy keeps ready for replies under way.
        check_seconds: How long the proxy waits for a verdict once the reply is whole.
    """

    body_bytes: int = 16 << 20
    body_seconds: float = 60
    request_rows: int = 64
    row_tokens: int = 16_000
    queue_rows: int = 256
    batch_tokens: int = 4_000
    held_tokens: int = 32_000
    upstream_seconds: float = 600
    check_seconds: float = 60


@dataclass(frozen=True)
class Asked:
    """What a caller wants of a verdict."""

    max_risk: float | None = None
    confidence_level: float = 0.9
    brief: bool = True


@dataclass(frozen=True)
class Settings:
    """`asked` holds for a request that doesn't say otherwise."""

    limits: Limits = Limits()
    asked: Asked = Asked()
    upstream: str | None = None
    key: str | None = field(default=None, repr=False)


def tokens_in(example: Example) -> int:
    """An estimate from the text's size, so that the queue needs no tokenizer."""
    texts = example.question, example.answer, *example.passages, *example.titles
    more = *(example.answers or ()), *(content for _, content in example.history)
    return -(-sum(len(text.encode()) for text in (*texts, *more) if text) // _BYTES_IN_TOKEN)
