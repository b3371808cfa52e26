"""Small tables with random values, from model-written schemas, in the layouts engineers use.

In a schema, `values` is "@list" for a list of the lexicon, or a pattern in which "<2-9>" is a
number and "<a,b>" a choice. A statement has "{e}" for the entity, ends with "{v}" for the value,
and gives its verb as "[is|is not]".
"""

import json
import re
from collections.abc import Callable
from dataclasses import dataclass
from importlib.resources import files
from random import Random

from repro.data.claims.judged import Side
from repro.data.claims.lexicon import LISTS, capitalised


@dataclass(frozen=True)
class Field:
    label: str
    values: str
    questions: list[str]
    statements: list[str]

    def draw(self, rng: Random) -> str:
        if self.values.startswith("@"):
            return rng.choice(LISTS[self.values[1:]])
        return re.sub(r"<(.*?)>", lambda slot: _fill(slot[1], rng), self.values)

    def ask(self, entity: str, rng: Random) -> str:
        return rng.choice(self.questions).format(e=entity)

    def state(self, entity: str, value: str, rng: Random, *, negated: bool = False) -> str:
        """A clause that ends with the value, without a capital or a full stop."""
        template = re.sub(
            r"\[(.*?)\|(.*?)]", r"\2" if negated else r"\1", rng.choice(self.statements)
        )
        return template.format(e=entity, v=value)


@dataclass(frozen=True)
class Schema:
    """`noun` heads the column of entities, and `called` puts one in a sentence: "the {} plan"."""

    name: str
    split: Side
    noun: str
    called: str
    entities: list[str]
    fields: list[Field]


@dataclass(frozen=True)
class Table:
    schema: Schema
    cells: dict[str, dict[str, str]]  # by entity, then by the field's label

    def unused_value(self, field: Field, rng: Random) -> str:
        used = {value for row in self.cells.values() for value in row.values()}
        while (value := field.draw(rng)) in used:
            pass
        return value


def schemas() -> list[Schema]:
    found = json.loads(files("repro.data.claims").joinpath("schemas.json").read_bytes())
    return [
        Schema(**row | {"fields": [Field(**field) for field in row["fields"]]}) for row in found
    ]


def draw_table(schema: Schema, rng: Random) -> Table:
    """Two to five rows. No value occurs twice, so one from another cell is always wrong."""
    table = Table(schema, {name: {} for name in rng.sample(schema.entities, rng.randint(2, 5))})
    for field in rng.sample(schema.fields, rng.choice((2, 3, 3))):
        for row in table.cells.values():
            row[field.label] = table.unused_value(field, rng)
    return table


def _fill(slot: str, rng: Random) -> str:
    if bounds := re.fullmatch(r"(\d+)-(\d+)", slot):
        return str(rng.randint(int(bounds[1]), int(bounds[2])))
    return rng.choice(slot.split(","))


def _grid(table: Table) -> list[list[str]]:
    header = [table.schema.noun, *next(iter(table.cells.values()))]
    return [
        [capitalised(name) for name in header],
        *([e, *row.values()] for e, row in table.cells.items()),
    ]


def _markdown(table: Table, _: Random) -> str:
    header, *body = _grid(table)
    return "\n".join(f"| {' | '.join(row)} |" for row in [header, ["---"] * len(header), *body])


def _columns(table: Table, _: Random) -> str:
    grid = _grid(table)
    widths = [max(map(len, column)) for column in zip(*grid, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in grid)


def _json(table: Table, rng: Random) -> str:
    cells = {
        entity: {
            _key(label): int(value) if value.isdigit() else value for label, value in row.items()
        }
        for entity, row in table.cells.items()
    }
    listed = [{table.schema.noun: entity} | row for entity, row in cells.items()]
    content = rng.choice((listed, {table.schema.name: cells}))
    return json.dumps(content, indent=rng.choice((None, 2)), ensure_ascii=False)


def _key(label: str) -> str:
    return label.lower().replace(" ", "_")


def _sections(heading: str, line: str) -> Callable[[Table, Random], str]:
    def write(table: Table, _: Random) -> str:
        lines = []
        for entity, row in table.cells.items():
            lines.append(heading.format(e=entity, noun=table.schema.noun))
            lines += [line.format(e=entity, label=k, key=_key(k), v=v) for k, v in row.items()]
        return "\n".join(lines).strip()

    return write


def _prose(table: Table, rng: Random, *, faq: bool) -> str:
    paragraphs = []
    for entity, row in table.cells.items():
        called, parts = table.schema.called.format(entity), []
        for field in table.schema.fields:
            if field.label in row:
                text = capitalised(field.state(called, row[field.label], rng)) + "."
                short = rng.choice((text, row[field.label]))
                parts.append(f"Q: {field.ask(called, rng)}\nA: {short}" if faq else text)
        paragraphs.append(("\n" if faq else " ").join(parts))
    return "\n\n".join(paragraphs)


LAYOUTS: dict[str, Callable[[Table, Random], str]] = {
    "markdown": _markdown,
    "columns": _columns,
    "csv": lambda table, _: "\n".join(map(",".join, _grid(table))),
    "json": _json,
    "yaml": _sections("{e}:", "  {key}: {v}"),
    "ini": _sections("\n[{e}]", "{key} = {v}"),
    "properties": _sections("", "{e}.{key}={v}"),
    "bullets": _sections("\n## {e} ({noun})", "- {label}: {v}"),
    "prose": lambda table, rng: _prose(table, rng, faq=False),
    "faq": lambda table, rng: _prose(table, rng, faq=True),
}
