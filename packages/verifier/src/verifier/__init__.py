"""Says whether a source supports a claim, which words are wrong, and which words decide it."""

from typing import TYPE_CHECKING, Any

from verifier.adapter import BASES, DEFAULT, Base, folder_of, revision_of
from verifier.pairs import STATES, Finding, Labelled, Pair, State, Words

if TYPE_CHECKING:
    from verifier.model import Verifier

__all__ = [
    "BASES",
    "DEFAULT",
    "STATES",
    "Base",
    "Finding",
    "Labelled",
    "Pair",
    "State",
    "Verifier",
    "Words",
    "folder_of",
    "revision_of",
]


def __getattr__(name: str) -> Any:
    # Imported on first use, so that findings can be stored and read without torch.
    if name == "Verifier":
        from verifier.model import Verifier

        return Verifier
    raise AttributeError(f"module 'verifier' has no attribute {name!r}")
