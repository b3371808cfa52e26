"""The kind of rows that a calibrator was fitted on. Outside it, nothing has been measured."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, Self, TypeAlias

import numpy as np

from flowtrust.checking.record import Check
from flowtrust.choosing import language_in
from flowtrust.example import Example
from flowtrust.text.languages import language_of
from flowtrust.text.prose import is_data

Form: TypeAlias = Literal[
    "own", "follow-up", "own-long", "supplied", "short", "sentence", "long", "refusal"
]
FORMS: dict[Form, str] = {
    "own": "the model's own answers",
    "follow-up": "the model's own answers after earlier turns",
    "own-long": "the model's own answers of several sentences",
    "supplied": "supplied answers",  # that were traced, for the trees to learn from
    "short": "supplied answers of a few words",
    "sentence": "supplied answers of one sentence",
    "long": "supplied answers of several sentences",
    "refusal": "refusals",
}
ENOUGH_ROWS = 100
_ENOUGH_OF_A_KIND = 30
# A size is in scope up to this much above the 99th percentile of the rows, and always if tiny.
_SLACK, _TINY = 1.25, 400


@dataclass(frozen=True)
class Traits:
    """What a scope looks at in one row. Sizes are in characters."""

    form: Form
    answer: int
    context: int
    languages: frozenset[str]
    on_data: bool

    @classmethod
    def of(cls, example: Example, check: Check | None = None) -> Self:
        passages = sorted({" ".join(passage.split()) for passage in example.passages})
        answer = example.answer or ""
        own: Form = "follow-up" if example.history else "own"
        form: Form = own if example.answer is None else "supplied"
        if check is not None:
            form = "own-long" if example.answer is None else form_of(check)
            answer = " ".join(claim.text for claim in check.claims if claim.kind != "no_claim")
        texts = " ".join(text[: 4000 // len(passages) + 40] for text in passages), answer
        # An answer with no letters, such as "1974", is in no language.
        spoken = (text for text in texts if sum(map(str.isalpha, text)) > 40 or text is texts[0])
        languages = {*map(language_of, spoken)} | ({language_in(example)} - {"English"})
        sizes = len(answer), sum(map(len, passages))
        return cls(form, *sizes, frozenset(languages), is_data([*set(example.passages)]))


def form_of(check: Check) -> Form:
    claims = [claim for claim in check.claims if claim.kind == "claim"]
    if len(claims) == 1:
        return "short" if claims[0].short else "sentence"
    return "long" if claims else "refusal"


@dataclass(frozen=True)
class Scope:
    """For each form of answer: how many rows there were, and the largest sizes in scope.

    `on_data` counts the rows whose passages were not prose. Without it, that is not compared,
    and nor is the dtype.
    """

    rows: Mapping[Form, int] = field(default_factory=dict)
    longest_answer: Mapping[Form, int] = field(default_factory=dict)
    longest_context: Mapping[Form, int] = field(default_factory=dict)
    languages: tuple[str, ...] = ()
    dtype: str | None = None
    on_data: Mapping[Form, int] | None = None

    @classmethod
    def of(cls, rows: Sequence[Traits], dtype: str) -> Self:
        forms = Counter(row.form for row in rows)

        def longest(size: str) -> dict[Form, int]:
            sizes = {f: [getattr(row, size) for row in rows if row.form == f] for f in forms}
            return {f: max(_TINY, int(_SLACK * np.quantile(sizes[f], 0.99))) for f in forms}

        spoken = Counter(language for row in rows for language in row.languages)
        common = min(_ENOUGH_OF_A_KIND, max(spoken.values(), default=0))
        languages = tuple(name for name, count in spoken.most_common() if count >= common)
        on_data = dict(Counter(row.form for row in rows if row.on_data))
        return cls(dict(forms), longest("answer"), longest("context"), languages, dtype, on_data)

    @classmethod
    def from_stored(cls, stored: Mapping[str, Any]) -> Self:
        return cls(**{**stored, "languages": tuple(stored["languages"])})

    def caveats(self, row: Traits, dtype: str) -> list[str]:
        """One sentence for each way in which the row is unlike those that were measured."""
        if not self.rows:
            return ["The calibrator doesn't say what rows it was fitted on, so fit it again."]
        fitted, found = "The calibrator was fitted", []
        if (total := sum(self.rows.values())) < ENOUGH_ROWS:
            found.append(f"{fitted} on only {total} rows; it needs at least {ENOUGH_ROWS}.")
        elif (count := self.rows.get(row.form, 0)) < _ENOUGH_OF_A_KIND:
            found.append(f"{fitted} on {_few(count)} rows with {FORMS[row.form]}.")
        elif self.on_data is not None:
            on_data = self.on_data.get(row.form, 0)
            if (alike := on_data if row.on_data else count - on_data) < _ENOUGH_OF_A_KIND:
                kind = "tables, JSON or settings" if row.on_data else "prose"
                found.append(
                    f"{fitted} on {_few(alike)} rows with {FORMS[row.form]} whose passages are "
                    f"{kind}."
                )
        for name, size, most in (
            ("answers", row.answer, self.longest_answer.get(row.form)),
            ("contexts", row.context, self.longest_context.get(row.form)),
        ):
            if most is not None and size > most:
                found.append(
                    f"{fitted} on {name} of up to {most:,} characters, and this one has {size:,}."
                )
        if foreign := sorted(row.languages.difference(self.languages)):
            known = " and ".join(", ".join(self.languages).rsplit(", ", 1))
            found.append(f"{fitted} on text in {known}, and this seems to be in {foreign[0]}.")
        if self.dtype not in (None, dtype):
            found.append(f"{fitted} with the model in {self.dtype}, not {dtype}.")
        return found


def _few(count: int) -> str:
    return f"only {count}" if count else "no"
