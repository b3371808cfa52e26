"""One question with its passages: the checked input of everything else."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, Self, TypeAlias

from flowtrust.errors import FlowtrustError
from flowtrust.limits import MAX_CHARACTERS, MAX_NAME_CHARACTERS, MAX_PASSAGES
from flowtrust.text.shapes import (
    document,
    from_conversation,
    gold,
    is_conversation,
    is_missing,
    listed,
    show,
    span_of,
    spelt,
    turn_of,
    whole,
    wrong_type,
)


@dataclass(frozen=True)
class Example:
    """A question, its context, and whatever is known about the answer.

    Attributes:
        question: May be empty beside an `answer`, as for a summary.
        passages: The context. A blank passage among others is kept, so that indices hold. Beside
            an `answer` it may be empty: nothing was retrieved.
        answer: An answer from elsewhere, to be judged in place of the model's own.
        answers: The gold answers. None means not known; empty means unanswerable.
        correct: A ready label for the answer.
        group: Examples of one group are never split between fitting and testing.
        history: Earlier turns, as (role, content).
        unsupported: Labelled spans of `answer`, as (start, end). None means not labelled.
        passage_ids, titles: One for each passage, or none at all.
        use: What its label may be used for. A row that was drawn at random may "certify". One
            that was picked, as for being doubtful, is only to "learn" from. None means either.
    """

    question: str
    passages: tuple[str, ...]
    id: str | int | None = None
    answer: str | None = None
    answers: tuple[str, ...] | None = None
    correct: bool | None = None
    group: str | None = None
    history: tuple[tuple[str, str], ...] = ()
    unsupported: tuple[tuple[int, int], ...] | None = None
    passage_ids: tuple[str | None, ...] = ()
    titles: tuple[str | None, ...] = ()
    use: Literal["certify", "learn"] | None = None

    @property
    def retrieved(self) -> bool:
        """Whether any passage has text."""
        return any(passage.strip() for passage in self.passages)

    @property
    def names(self) -> list[str]:
        """The ids and titles by which an answer may cite the passages."""
        return [name for name in (*self.passage_ids, *self.titles) if name]

    @property
    def label(self) -> bool | None:
        """Whether the answer is right, if `correct` or `unsupported` says."""
        by_spans = None if self.unsupported is None else not self.unsupported
        return by_spans if self.correct is None else self.correct

    @property
    def origin(self) -> str:
        """Its group, or else a digest of its passages. Rows of one origin are not independent."""
        return self.group or hashlib.sha256("\n".join(self.passages).encode()).hexdigest()

    def __post_init__(self) -> None:
        if self.question is None and self.answer is not None:
            object.__setattr__(self, "question", "")
        check_text("question", self.question)
        if not self.question.strip() and self.answer is None:
            raise FlowtrustError("The field 'question' is empty.")
        _check_texts("context", self.passages)
        if not self.retrieved and self.answer is None:
            raise FlowtrustError("The field 'context' is empty.")
        for name, values in (("passage_ids", self.passage_ids), ("titles", self.titles)):
            _check_texts(name, tuple(value for value in values if value is not None))
            for text in filter(None, values):
                field = "title" if name == "titles" else "id"
                _check_size(f"context.{field}", len(text), MAX_NAME_CHARACTERS, "characters")
            if len(values) not in (0, len(self.passages)):
                raise FlowtrustError(f"The field '{name}' must have one entry for each passage.")
        _check_texts("history", tuple(text for turn in self.history for text in turn))
        if isinstance(self.id, str):
            check_text("id", self.id)
        elif self.id is not None and type(self.id) is not int:
            raise wrong_type("id", "text or a whole number", self.id)
        if self.answer is not None:
            check_text("answer", self.answer)
        if self.answers is not None:
            _check_texts("answers", self.answers)
        if self.correct is not None and not isinstance(self.correct, bool):
            raise wrong_type("correct", "true, false, 1 or 0", self.correct)
        if self.group is not None:
            check_text("group", self.group)
        if self.use not in (None, "certify", "learn"):
            raise wrong_type("use", '"certify" or "learn"', self.use)
        for span in self.unsupported or ():
            start, end = span
            if {*map(type, span)} != {int} or not 0 <= start < end <= len(self.answer or ""):
                raise FlowtrustError(
                    f"The 'unsupported' span from {start!r} to {end!r} is not within the "
                    f"{len(self.answer or ''):,} characters of the field 'answer'."
                )
        if self.unsupported and self.correct:
            raise FlowtrustError("The row is marked 'correct', but it has 'unsupported' spans.")

    @classmethod
    def from_row(cls, row: Mapping[str, Any]) -> Self:
        """Build an example from an input row, ignoring the fields that it doesn't know.

        `context` is a passage or a list of them. A passage is a string, a record, or a mapping or
        object with `text`, `page_content` or `content`, and perhaps `id`, `title` and other fields.
        `answers` is a list, one string or number, or SQuAD's `{"text": [...]}`; blank answers are
        dropped. Null and NaN mean "not given".
        """
        if not isinstance(row, Mapping):
            raise FlowtrustError(f"A row must be an object with named fields, not {show(row)}.")
        given = {name: value for name, value in row.items() if not is_missing(value)}
        if is_conversation(given.get("question")):
            given = from_conversation(given.pop("question")) | given
        for name in ("context",) if "answer" in given else ("question", "context"):
            if name not in given:
                raise FlowtrustError(f"The field '{name}' is missing.")
        context = given["context"]
        documents = [*map(document, context if isinstance(context, list | tuple) else [context])]
        if not isinstance(context, list | tuple) and not isinstance(documents[0][0], str):
            raise wrong_type("context", "text or a list of texts", context)
        passages, ids, titles = zip(*documents, strict=True) if documents else ((), (), ())
        spans = given.get("unsupported")
        correct = given.get("correct")
        if isinstance(correct, int | float) and correct in (0, 1):
            correct = bool(correct)
        group = spelt(given.get("group"))
        label = next((name for name in ("correct", "unsupported") if name in given), None)
        use: Any = str(given.get("use", "")).strip().lower()
        example = cls(
            question=given.get("question", ""),
            passages=passages,
            id=whole(given.get("id")),
            answer=spelt(given.get("answer")),
            answers=gold(given["answers"]) if "answers" in given else None,
            correct=correct,
            group=(group.strip() or None) if isinstance(group, str) else group,
            history=tuple(map(turn_of, listed("history", given.get("history", ())))),
            unsupported=None
            if spans is None
            else tuple(map(span_of, listed("unsupported", spans))),
            passage_ids=ids if any(ids) else (),
            titles=titles if any(titles) else (),
            use=(use or None) if label else None,
        )
        if label and example.answer is None:
            raise FlowtrustError(
                f"The row has the label '{label}', but no 'answer' that it is a label of.",
                setting="columns",
            )
        return example


ExampleLike: TypeAlias = Example | Mapping[str, Any] | Sequence[Any]


def as_example(row: ExampleLike) -> Example | FlowtrustError:
    """An example from a mapping or from (question, context, answer), or what is wrong with it."""
    if isinstance(row, Example):
        return row
    if isinstance(row, tuple | list) and len(row) in (2, 3):
        row = dict(zip(("question", "context", "answer"), row, strict=False))
    try:
        return Example.from_row(row)  # type: ignore[arg-type]
    except FlowtrustError as error:
        return error.about(usable_id(row) if isinstance(row, Mapping) else None)


def usable_id(row: Mapping[str, Any]) -> str | int | None:
    """A bad row's own id, unless that is missing or is itself the fault."""
    try:
        return Example.from_row({"question": "?", "context": "?", "id": row.get("id")}).id
    except FlowtrustError:
        return None


def check_text(field: str, text: object) -> None:
    if not isinstance(text, str):
        raise wrong_type(field, "text", text)
    _check_size(field, len(text), MAX_CHARACTERS, "characters")
    try:
        text.encode()
    except UnicodeEncodeError as error:
        raise FlowtrustError(
            f"The field '{field}' is not valid Unicode: character {error.start + 1} is the lone "
            f"surrogate U+{ord(text[error.start]):04X}."
        ) from None


def _check_texts(field: str, texts: object) -> None:
    if not isinstance(texts, tuple):
        raise wrong_type(field, "a tuple of texts", texts)
    _check_size(field, len(texts), MAX_PASSAGES, "entries")
    characters = sum(len(text) for text in texts if isinstance(text, str))
    _check_size(field, characters, MAX_CHARACTERS, "characters")
    for index, text in enumerate(texts):
        check_text(f"{field}[{index}]" if len(texts) > 1 else field, text)


def _check_size(field: str, size: int, limit: int, unit: str) -> None:
    if size > limit:
        raise FlowtrustError(
            f"The field '{field}' has {size:,} {unit}; the limit is {limit:,}.", kind="too_large"
        )
