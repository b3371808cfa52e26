"""Puts statements to a verifier, with all of an example's passages or with one alone."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Protocol

from verifier import Finding, Pair

from flowtrust.checking.pairing import ROOMS, paired
from flowtrust.checking.standalone import Standalone
from flowtrust.errors import FlowtrustError
from flowtrust.sources.library import Library, Premise

_ONE_PASSAGE = (400,)  # characters


class Verifies(Protocol):
    """A `Verifier`, or something that remembers its findings."""

    def verify(self, pairs: Iterable[Pair]) -> list[Finding]: ...
    def fits(self, pair: Pair) -> bool: ...


@dataclass(frozen=True)
class Read:
    premise: Premise
    finding: Finding


@dataclass(frozen=True)
class Consulting:
    verifier: Verifies
    library: Library

    def against(self, each: Sequence[Standalone], passage: int | None = None) -> list[Read]:
        """Each statement against all the passages, or against one."""
        made = [self._paired(alone, passage) for alone in each]
        findings = self.verifier.verify([pair for pair, _ in made])
        return [Read(premise, one) for (_, premise), one in zip(made, findings, strict=True)]

    def backing(self, alone: Standalone, passage: int, least: float = 0) -> Read | None:
        """What was read of this passage, if by itself it gives the statement higher log-odds."""
        [read] = self.against([alone], self.library.first_copy[passage])
        return read if read.finding.odds > least else None

    def _paired(self, alone: Standalone, passage: int | None) -> tuple[Pair, Premise]:
        """Some scripts take several tokens for a character, and so have room for fewer."""
        among, rooms = (None, ROOMS) if passage is None else ([passage], _ONE_PASSAGE)
        for some in rooms, _ONE_PASSAGE:
            made = paired(alone, self.library, some, among)
            if self.verifier.fits(made[0]):
                return made
        message = f"The statement that begins {alone.claim[:40]!r} has too many tokens to be read."
        raise FlowtrustError(message, kind="too_large")
