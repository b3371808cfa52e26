"""From a supplied answer to its signals.

The reader finds each statement's source, and the entailment model reads only that.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from flowtrust.checking.citing import citations_of
from flowtrust.checking.probes import evidence
from flowtrust.checking.probes.features import statement_features, word_features
from flowtrust.checking.probes.sources import Match, averaging
from flowtrust.checking.record import Check, Claim
from flowtrust.checking.signals import Signals
from flowtrust.example import Example
from flowtrust.models.entailment import Inference
from flowtrust.models.loading import Models
from flowtrust.text.alignment import Grouping
from flowtrust.text.passages import Part
from flowtrust.text.statements import Statement, is_cut_off
from flowtrust.text.terms import Terms
from flowtrust.tracing.reader import Read, Reader, Sitting

_SHORT = 5  # words
_DISPUTES = 3.0  # log-odds of "contradiction"


class Probing:
    """One supplied answer that is being read, whole or as it arrives.

    Args:
        hold: Read the passages now, and keep them for statements that come later. Otherwise each
            part is read when the statements are, and is then freed.
    """

    def __init__(self, models: Models, reader: Reader, example: Example, hold: bool) -> None:
        self._models, self._reader, self._example = models, reader, example
        self.parts, self._left_out = reader.parts(example), reader.dialogue(example)[1]
        self._held = [reader.open(example, part) for part in self.parts] if hold else None
        self._claims: list[Claim] = []
        self._first_claim: Statement | None = None

    def read(self, said: Sequence[Statement]) -> list[Claim]:
        """The next statements' signals."""
        self._reader.require_size("answer", " ".join(one.text for one in said))
        claims = [one for one in said if one.kind == "claim"]
        self._first_claim = self._first_claim or next(iter(claims), None)
        texts = [one.plain for one in claims]
        by_part = [
            self._signals(part, sitting, sitting.read(texts), claims)
            for part, sitting in (self._sittings() if claims else ())
        ]
        by_claim = iter(zip(*by_part, strict=True))
        new = [
            Claim(
                one.start,
                one.end,
                one.text,
                one.kind,
                self._is_short(one),
                citations_of(self._example, one),
                signals=next(by_claim, ()) if one.kind == "claim" else (),
            )
            for one in said
        ]
        self._claims += new
        return new

    def finish(self, answer: str, ask: bool = False) -> Check:
        """With `ask`, or after a refusal, the question is read too: do the passages answer it?"""
        kinds, asked = {claim.kind for claim in self._claims}, []
        if self._question and (ask or ("refusal" in kinds and "claim" not in kinds)):
            text = self._question
            whole = Statement(0, len(text), text, text, tuple(range(len(text))), "refusal", ())
            for part, sitting in self._sittings():
                asked += self._signals(part, sitting, [sitting.read_question(text)], [whole])
        return Check(tuple(self._claims), is_cut_off(answer), None, tuple(asked), self._left_out)

    @cached_property
    def _question(self) -> str:
        return " ".join(self._example.question.split())

    @cached_property
    def _full_question(self) -> str:
        """With the user's turn before it, which a follow-up leans on."""
        earlier = [content for role, content in self._example.history if role == "user"]
        return " ".join([*" ".join(earlier[-1:]).split()[-40:], self._question]).strip()

    def _sittings(self) -> Iterable[tuple[Part, Sitting]]:
        opened = self._held or (self._reader.open(self._example, part) for part in self.parts)
        return zip(self.parts, opened, strict=True)

    def _is_short(self, said: Statement) -> bool:
        """Only the first claim must answer the question. A later one need only be supported."""
        if said.kind == "claim" and said is not self._first_claim:
            return False
        return bool(self._question) and len(Terms.of(said.plain).keys) <= _SHORT

    def _signals(
        self, part: Part, sitting: Sitting, reads: Sequence[Read], said: Sequence[Statement]
    ) -> list[Signals]:
        context = Grouping(sitting.context_spans, part.terms.spans)
        asked = Terms.of(self._question).content_stems
        matches = [
            Match(Terms.of(one.plain), read, part, context, asked, self._is_short(one))
            for one, read in zip(said, reads, strict=True)
        ]
        premises = [dict(self._premises(*both)) for both in zip(matches, said, strict=True)]
        pairs = [
            (match.text_of(units), self._lead(match, one) + one.plain + ".")
            for match, one, own in zip(matches, said, premises, strict=True)
            for units in own.values()
        ]
        inferred = iter(self._models.entailment.infer(pairs))
        return [
            self._signals_of(match, one, {name: next(inferred) for name in own})
            for match, one, own in zip(matches, said, premises, strict=True)
        ]

    def _lead(self, match: Match, said: Statement) -> str:
        """What comes before a statement in its hypothesis."""
        needed = match.short and said.kind == "claim"
        return self._question[-300:].rstrip("?？؟") + "? " if needed else ""

    def _premises(self, match: Match, said: Statement) -> Iterator[tuple[str | int, list[int]]]:
        """Its sources; a passage that may dispute it; and each cited one that is not a source."""
        yield "sources", match.sources
        if said.kind == "claim" and (challenger := match.challenger()) is not None:
            yield "challenger", [challenger]
        sources = {match.part.units[at].passage for at in match.sources}
        for passage in {
            self._first_copy(one.passage) for one in citations_of(self._example, said)
        } - sources:
            if passage is not None and (units := match.best_in(passage)):
                yield passage, units

    def _first_copy(self, passage: int | None) -> int | None:
        passages = self._example.passages
        return None if passage is None else passages.index(passages[passage])

    def _signals_of(
        self, match: Match, said: Statement, inferred: dict[str | int, Inference]
    ) -> Signals:
        reading, inference = match.read.reading, inferred["sources"]
        words, terms = word_features(match), match.terms
        tokens = {
            "hidden": reading.hidden.reshape(len(reading.hidden), -1),
            "heads": np.sqrt(reading.heads.reshape(len(reading.heads), -1)),
        }
        inner = averaging(inference.spans - len(self._lead(match, said)), terms)
        word_states = {name: match.tokens @ values for name, values in tokens.items()}
        word_states["entailment"] = inner @ inference.token_states
        states = {name: values.mean(0) for name, values in tokens.items()}
        states["entailment"] = inference.state
        spans = (terms.spans[at] for at in terms.content)
        challenger, dispute = match.challenger(), None
        if "challenger" in inferred and inferred["challenger"].contradicts > _DISPUTES:
            assert challenger is not None
            dispute = evidence.unit_evidence(match, challenger)
        return Signals(
            statement_features(match, words, inference, self._relevance(match, said)),
            {name: _stored(values) for name, values in states.items()},
            tuple((said.origins[start], said.origins[end - 1] + 1) for start, end in spans),
            words,
            {name: _stored(values) for name, values in word_states.items()},
            evidence.source_evidence(match),
            evidence.counterparts(match),
            tuple(
                replace(one, supports=self._backs(match, one.passage, inferred))
                for one in citations_of(self._example, said)
            ),
            dispute,
        )

    def _backs(self, match: Match, cited: int | None, inferred: dict[str | int, Inference]) -> bool:
        """Whether a passage is one of the statement's main sources, or says the same."""
        if (passage := self._first_copy(cited)) is None:
            return False
        if passage in inferred:
            return inferred[passage].entails > 0
        own = [at for at in match.sources if match.part.units[at].passage == passage]
        return bool(own and (match.sources[0] in own or match.held[:, own].any(1).mean() >= 0.3))

    def _relevance(self, match: Match, said: Statement) -> tuple[float, float]:
        """Only where it matters whether the source answers the question."""
        if not match.short and said.kind == "claim":
            return 0, 0
        about = match.part.holding(sorted(match.asked)).sum(0)
        likeliest = np.argsort(-about, kind="stable")[:2].tolist()
        reranker, question = self._models.explainer.reranker, self._full_question[-400:]
        texts = [match.text_of([at]) for at in dict.fromkeys([match.sources[0], *likeliest])]
        room = max(1, reranker.room(question))
        scores = reranker.score(question, [reranker.tokenize(text)[0][:room] for text in texts])
        return scores[0], scores.max()


def _stored(values: np.ndarray) -> np.ndarray:
    return np.asarray(values.clip(-6e4, 6e4), np.float16)
