"""An answer that is checked while it is still being written."""

from collections.abc import Callable
from dataclasses import replace
from typing import Self

from flowtrust.checking.record import Checking, Claim
from flowtrust.choosing import is_foreign
from flowtrust.errors import FlowtrustError, blaming
from flowtrust.example import Example, check_text
from flowtrust.limits import MAX_CHARACTERS
from flowtrust.record import Record
from flowtrust.text.statements import Splitter, Statement, statements
from flowtrust.verdict import Sentence, Verdict


class Stream:
    """Takes an answer piece by piece. Get one from `Assessor.stream`."""

    def __init__(
        self,
        example: Example,
        start: Callable[[Example], Checking],
        judge: Callable[[Example, Claim], Sentence],
        conclude: Callable[[Example, Record], Verdict],
    ) -> None:
        self._example, self._judge, self._conclude = example, judge, conclude
        self._start = start
        self._checking: Checking | None = start(example)
        self._splitter, self._said = Splitter(example.names), list[Statement]()
        self._pieces: list[str] = []
        self._length = 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def feed(self, piece: str) -> list[Sentence]:
        """The verdicts on the sentences that this piece completed."""
        checking = self._open()
        check_text("answer", piece)
        if self._length + len(piece) > MAX_CHARACTERS:
            raise FlowtrustError(
                f"The answer is over the limit of {MAX_CHARACTERS:,} characters.", kind="too_large"
            )
        self._pieces.append(piece)
        self._length += len(piece)
        if not (said := self._splitter.feed(piece)):
            return []
        self.close()  # until they are read, as a failure would leave a sentence unread
        with blaming("model"):
            if not self._said and self._changes_language(so_far := self._so_far()):
                self._example, checking = so_far, self._start(so_far)
            claims = checking.read(said)
        self._said += said
        self._checking = checking
        return [self._judge(self._example, claim) for claim in claims]

    def finish(self) -> Verdict:
        """The brief verdict on the whole answer, with all its sentences, the last among them."""
        checking, answer = self._open(), "".join(self._pieces)
        self.close()
        example = self._so_far()
        with blaming("model"):
            # A lone "</think>" shows that what was read so far was not the answer.
            said, known = statements(answer, example.names), len(self._said)
            if said[:known] != self._said or self._changes_language(example):
                checking, known = self._start(example), 0
            checking.read(said[known:])
            check = checking.finish(answer)
        return self._conclude(example, Record.of_check(answer, check))

    def close(self) -> None:
        """Free what was kept of the passages."""
        self._checking = None

    def _so_far(self) -> Example:
        return replace(self._example, answer="".join(self._pieces))

    def _changes_language(self, example: Example) -> bool:
        """An answer may turn out to be in another language than its question and its passages."""
        return is_foreign(example) != is_foreign(self._example)

    def _open(self) -> Checking:
        if self._checking is None:
            raise FlowtrustError("This stream has ended; start another.")
        return self._checking
