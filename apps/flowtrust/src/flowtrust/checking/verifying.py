"""Reads each statement of an answer against its sources, with the verifier."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np
import regex

from flowtrust.checking import pointing
from flowtrust.checking.citing import citations_of, invented_links
from flowtrust.checking.consulting import Consulting, Read, Verifies
from flowtrust.checking.pairing import challenger
from flowtrust.checking.record import Check, Claim, Reading
from flowtrust.checking.standalone import Standalone, Thread
from flowtrust.errors import FlowtrustError
from flowtrust.example import Example
from flowtrust.sources.library import Library, stems_of
from flowtrust.text.languages import language_for
from flowtrust.text.statements import Statement, is_cut_off, statements
from flowtrust.verdict import Citation

MAX_STATEMENTS = 2000
_NO_CLAIM, _DISPUTES = 0.7, 0.9  # the verifier's probability that each takes
# Log-odds taken off for the logarithm of the count of words that no passage has. The verifier sees
# only a part of the passages, and this adds about 0.01 of AUROC on development answers.
_PER_NEW_WORDS = 0.5
# Log-odds taken off a refusal if its sources have all of the question's words. This adds about 0.1
# of AUROC on development refusals.
_FOR_QUESTION_WORDS = 3.0
# Across languages no word is shared, whatever it means. Middling values stand in for both counts.
_USUAL_NEW_WORDS, _USUAL_SHARE = 1, 0.5
_SAYS_SOMETHING = regex.compile(r"[\p{L}\p{N}\p{Sc}\p{Sm}✓✔✅✗❌]")
_REFUSAL = "The sources don't say."


class Verifying:
    """One answer that is being read, whole or as it arrives."""

    def __init__(self, verifier: Verifies, example: Example, library: Library) -> None:
        self._example, self._library = example, library
        self._consulting = Consulting(verifier, library)
        self._thread = Thread(example)
        self._claims: list[Claim] = []

    def read(self, said: Sequence[Statement]) -> list[Claim]:
        if (count := len(self._claims) + len(said)) > MAX_STATEMENTS:
            message = f"The answer has {count:,} statements; the limit is {MAX_STATEMENTS:,}."
            raise FlowtrustError(message, kind="too_large")
        each = [(one, self._thread.read(one)) for one in said]
        spoken = {at: x for at, (one, x) in enumerate(each) if _SAYS_SOMETHING.search(one.plain)}
        reads = dict(zip(spoken, self._consulting.against(list(spoken.values())), strict=True))
        first = len(self._claims)
        for at, (one, alone) in enumerate(each):
            self._claims.append(self._claim(one, alone, reads.get(at)))
        return self._claims[first:]

    def finish(self, answer: str, ask: bool = False) -> Check:
        check = Check(tuple(self._claims), is_cut_off(answer))
        readings = [claim.reading for claim in self._claims if claim.reading]
        kinds = {claim.kind for claim in self._claims} - {"no_claim"}
        if kinds == {"refusal"}:
            return replace(check, answerable=-min(one.odds for one in readings))
        if not ask or not self._example.question.strip() or any(x.odds > 0 for x in readings):
            return check
        [read] = self._consulting.against([Thread(self._example).read(*statements(_REFUSAL))])
        return replace(check, answerable=-self._odds_of_refusal(read))

    def _claim(self, said: Statement, alone: Standalone, read: Read | None) -> Claim:
        cited, links = citations_of(self._example, said), tuple(invented_links(self._example, said))
        claim = Claim(said.start, said.end, said.text, "claim", alone.short, cited)
        if links:
            return replace(claim, reading=Reading(-np.inf, doubtful=links, citations=cited))
        refuses = said.kind == "refusal"
        if read is None or (read.finding.probabilities["no_claim"] >= _NO_CLAIM and not refuses):
            return replace(claim, kind="no_claim")
        reading = self._reading(said, alone, read)
        if refuses and all(earlier.kind != "claim" for earlier in self._claims):
            reading = replace(reading, odds=self._odds_of_refusal(read))
        if not self._example.retrieved:
            odds = np.inf if refuses and reading.odds > 0 else -np.inf
            reading = replace(reading, odds=odds, contradicted=False)
        elif not refuses:
            reading = self._with_dispute(said, alone, reading)
        marks = tuple(replace(x, supports=self._backs(x, alone, reading)) for x in cited)
        reading = replace(reading, citations=marks)
        return replace(claim, kind="refusal" if refuses else "claim", reading=reading)

    def _reading(self, said: Statement, alone: Standalone, read: Read) -> Reading:
        finding, states = read.finding, read.finding.probabilities
        evidence, exact = pointing.sources(self._example.passages, alone, read.premise, finding)
        odds = finding.odds - _PER_NEW_WORDS * math.log1p(self._new_words(said))
        if alone.short:  # a bare name may pass for a signature, which does not make it the answer
            supported, *_, no_claim = finding.logits.tolist()
            odds -= float(np.logaddexp(0, no_claim - supported))
        return Reading(
            odds,
            states["contradicted"] > states["unsupported"] and bool(evidence),
            pointing.doubts(said, alone, finding.words),
            evidence,
            exact,
            features={f"verifier_{state}": share for state, share in states.items()},
        )

    def _new_words(self, said: Statement) -> int:
        if said.kind == "refusal":  # its words are not meant to be in the passages
            return 0
        new = sum(not self._library.has(stem) for stem in stems_of(said.plain))
        return min(new, _USUAL_NEW_WORDS) if self._is_across(said.plain) else new

    def _is_across(self, text: str = "") -> bool:
        """Whether this reply to the question is in another language than the passages."""
        if not self._thread.foreign:
            return False
        return language_for(self._example.question, (), text) != self._language

    @cached_property
    def _language(self) -> str:
        return language_for("", self._example.passages)

    def _odds_of_refusal(self, read: Read) -> float:
        asked, found = stems_of(self._example.question), set(stems_of(read.premise.text))
        share = sum(stem in found for stem in asked) / max(len(asked), 1)
        return read.finding.odds - _FOR_QUESTION_WORDS * (
            _USUAL_SHARE if self._is_across() else share
        )

    def _with_dispute(self, said: Statement, alone: Standalone, reading: Reading) -> Reading:
        """If two passages say nearly the same, each is asked alone. One may be for, one against."""
        if (two := challenger(alone, self._library)) is None:
            return reading
        [against] = self._consulting.against([alone], two[1])
        if against.finding.probabilities["contradicted"] < _DISPUTES:
            return reading
        if (backing := self._consulting.backing(alone, two[0])) is None:
            return reading
        dispute = self._reading(said, alone, against).evidence[0]
        return replace(self._reading(said, alone, backing), dispute=dispute)

    def _backs(self, mark: Citation, alone: Standalone, reading: Reading) -> bool:
        """Whether the cited passage is one of the statement's sources, or says the same."""
        if mark.passage is None:
            return False
        passage = self._library.first_copy[mark.passage]
        if any(one.passage == passage for one in reading.evidence):
            return True
        return self._consulting.backing(alone, passage) is not None
