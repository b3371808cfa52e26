"""Questions about generated tables, settings and short documents, split by schema."""

import re
from collections.abc import Iterator
from itertools import cycle
from random import Random

from repro.data.claims.drafts import Draft, rows, take
from repro.data.claims.judged import Fault, FaultKind, Judged, Side
from repro.data.claims.lexicon import LISTS, capitalised
from repro.data.claims.tables import LAYOUTS, Field, Schema, Table, draw_table, schemas
from repro.data.claims.word_diff import changed_words

SIZES: dict[Side, int] = {"train": 900, "test": 200}
_PAIRS = 4  # of a right and a wrong answer, for one table
_MISTAKES = {"wrong-row": 7, "wrong-column": 4, "absent-value": 3, "absent-entity": 2, "negated": 3}


def build() -> Iterator[Judged]:
    for side, size in SIZES.items():
        rng = Random(f"records {side}")
        chosen = cycle(schema for schema in schemas() if schema.split == side)
        yield from take((_rows(schema, rng) for schema in chosen), size)


def _rows(schema: Schema, rng: Random) -> Iterator[Judged]:
    table = draw_table(schema, rng)
    text = LAYOUTS[rng.choice([*LAYOUTS, "markdown", "markdown", "prose"])](table, rng)
    cells = [(e, f) for e, row in table.cells.items() for f in schema.fields if f.label in row]
    drafts = [
        d for entity, field in rng.sample(cells, _PAIRS) for d in _pair(table, entity, field, rng)
    ]
    return rows("records", schema.split, f"records:{schema.name}", (text,), drafts)


def _pair(table: Table, entity: str, field: Field, rng: Random) -> tuple[Draft, Draft]:
    """A right and a wrong answer in the same form."""
    schema, row = table.schema, table.cells[entity]
    neighbour = rng.choice([name for name in table.cells if name != entity])
    right, wrong = row[field.label], table.cells[neighbour][field.label]
    called = subject = schema.called.format(entity)
    history: tuple[tuple[str, str], ...] = ()
    if rng.random() < 0.2:
        earlier = schema.called.format(neighbour)
        reply = rng.choice((wrong, capitalised(field.state(earlier, wrong, rng)) + "."))
        history = (("user", field.ask(earlier, rng)), ("assistant", reply))

    kind = rng.choices(list(_MISTAKES), list(_MISTAKES.values()))[0]
    alike = [v for v in row.values() if v != right and _form(v) == _form(right)]
    if kind == "wrong-column" and alike:
        wrong = rng.choice(alike)
    elif kind == "wrong-column":
        kind = "wrong-row"
    elif kind == "absent-value":
        wrong = table.unused_value(field, rng)
    elif kind == "absent-entity":
        subject = schema.called.format(
            rng.choice([e for e in schema.entities if e not in table.cells])
        )
    elif kind == "negated":
        return _denials(field, called, right, wrong, rng)

    form = rng.choices(("bare", "sentence", "contrast"), (9, 9, 0 if subject != called else 2))[0]
    seed = rng.random()  # both answers use the same wording

    def draft(name: str, about: str, value: str, other: str) -> Draft:
        same = Random(seed)
        question = (
            same.choice(LISTS["follow_ups"]).format(about) if history else field.ask(about, same)
        )
        text = value if form == "bare" else capitalised(field.state(about, value, same))
        fault: FaultKind = "conflict" if about == called else "baseless"
        start = len(text) - len(value) if about == called else 0
        faults = [Fault(start, len(text), fault)]
        if form == "contrast":
            faults.append(Fault(len(f"{text}, "), len(f"{text}, not {other}"), fault))
        ending = {"bare": "", "sentence": ".", "contrast": f", not {other}."}[form]
        return Draft(
            name, question, text + ending, () if name == "right" else tuple(faults), history
        )

    return draft("right", called, right, wrong), draft(kind, subject, wrong, right)


def _denials(field: Field, called: str, right: str, wrong: str, rng: Random) -> tuple[Draft, Draft]:
    """Deny another row's value, which is right, and this row's value, which is wrong."""
    seed, plain = rng.random(), rng.random() < 0.5

    def draft(kind: str, value: str) -> Draft:
        claim, denial = (field.state(called, value, Random(seed), negated=n) for n in (False, True))
        question = f"Is it true that {claim}?"
        text = f"{capitalised(denial)}." if plain else f"No, {denial}."
        if kind != "negated":
            return Draft(kind, question, text)
        if plain:
            question = field.ask(called, rng)
        return Draft(kind, question, text, changed_words(claim, text))

    return draft("right-negated", wrong), draft("negated", right)


def _form(value: str) -> tuple[str, bool]:
    """What is left of a value without its digits and names, such as "$" or " days"."""
    return re.sub(r"[\d.]+|\b[A-Z]\w*", "", value), any(map(str.isdigit, value))
