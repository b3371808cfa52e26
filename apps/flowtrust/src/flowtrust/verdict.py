"""What Flowtrust says about one answer."""

from collections.abc import Callable, Mapping
from dataclasses import KW_ONLY, InitVar, asdict, dataclass, field, replace
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

from flowtrust import acting

if TYPE_CHECKING:
    from calibrate import Guarantee

    from flowtrust.example import Example
    from flowtrust.report.view import View

Support: TypeAlias = Literal["one", "several", "none"]
State: TypeAlias = Literal["supported", "unsupported", "contradicted", "no_claim"]
Decision: TypeAlias = Literal["accept", "abstain"]


@dataclass(frozen=True)
class Evidence:
    """`text == passages[passage][start:end]`.

    `score` is its share of what the answer read from the whole prompt. For a checked sentence, it
    says how much this source decides it, from 0 to 1.
    """

    passage: int
    start: int
    end: int
    text: str
    score: float
    passage_id: str | None = None


@dataclass(frozen=True)
class Doubt:
    """`text == answer[start:end]`. `score` is how strongly these words are doubted, up to 1."""

    start: int
    end: int
    text: str
    score: float


@dataclass(frozen=True)
class Citation:
    """A mark such as "[2]". `passage` is the index of the one that it names, if there is one."""

    start: int
    end: int
    text: str
    passage: int | None
    supports: bool


@dataclass(frozen=True)
class Sentence:
    """`text == answer[start:end]`, with the verdict on this sentence alone.

    Attributes:
        evidence: Its sources, best first. If it is contradicted, the first is what the passage
            says in place of its doubtful words.
        confidence: The probability that the passages support it; 1 if it makes no claim. This and
            `state` are None with a calibrator that has no sentence checker.
        disputed_by: What another passage says against it.
    """

    start: int
    end: int
    text: str
    evidence: tuple[Evidence, ...]
    confidence: float | None = None
    state: State | None = None
    doubtful: tuple[Doubt, ...] = ()
    citations: tuple[Citation, ...] = ()
    disputed_by: Evidence | None = None


@dataclass(frozen=True)
class Rival:
    """Another answer that the model considered.

    Attributes:
        mass: Its share of the probability of all the answers considered.
        passage: The passage that holds its words, if any does.
        supported: Whether that passage, read alone, supports this answer and not the model's.
    """

    text: str
    mass: float
    passage: int | None
    supported: bool


@dataclass(frozen=True)
class Verdict:
    """An answer, the probability that it is right, and where it came from.

    Attributes:
        confidence: For a supplied answer, the probability that all its claims are supported.
        calibrated: Whether the calibrator was fitted for these models, and on rows like this one.
        evidence: Spans of the passages, best first.
        support: Whether the passages support one answer, several different ones, or none. It is
            None in a brief verdict, which has no rivals, drivers, votes or view either.
        sentences: The verdict on each sentence of a supplied answer.
        drivers: How far each feature moved the confidence, in log-odds, largest first.
        votes: Each layer's own probability that the answer is right, from the first layer up.
        decision, guarantee: Only when a maximum risk was given: what to do, and on what grounds.
        caveats: Plain sentences: why `calibrated` is false, that the answer is cut off, and so on.
        calibrator: A short id of the calibrator that was used.
        coverage: With a certified threshold, the share of the certified rows that it accepts. If
            fewer of your answers are accepted, the guarantee may not hold for them.
        certified: Whether `decision` rests on a threshold that was certified on your own rows.
            Only then is `guarantee` a promise.
        view, example, grounds: What `to_html` draws beside the fields, and the threshold behind a
            decision. They are no fields themselves, so `to_dict`, `repr` and `==` leave them out.
        follow: Traces a sentence of a checked answer, which has no `view` until it is asked for.
    """

    answer: str
    confidence: float
    calibrated: bool
    evidence: tuple[Evidence, ...]
    features: Mapping[str, float]
    support: Support | None = "one"
    rivals: tuple[Rival, ...] = ()
    sentences: tuple[Sentence, ...] = ()
    drivers: Mapping[str, float] = field(default_factory=dict)
    votes: tuple[float, ...] = ()
    decision: Decision | None = None
    guarantee: str | None = None
    caveats: tuple[str, ...] = ()
    calibrator: str | None = None
    coverage: float | None = None
    certified: bool = False
    _: KW_ONLY
    if TYPE_CHECKING:  # which takes an InitVar for no attribute
        view: View | None = None
        grounds: Guarantee | None = None
        follow: Callable[[Sentence], View | None] | None = None
        example: Example | None = None
    else:
        view: InitVar["View | None"] = None
        grounds: InitVar["Guarantee | None"] = None
        follow: InitVar["Callable[[Sentence], View | None] | None"] = None
        example: InitVar["Example | None"] = None

        def __post_init__(self, *values: Any) -> None:
            vars(self).update(zip(("view", "grounds", "follow", "example"), values, strict=True))

    def __getstate__(self) -> dict[str, Any]:
        """A copy or a pickle doesn't take the models along."""
        return vars(self) | {"follow": None}

    @property
    def passes(self) -> bool:
        """Whether every sentence is sound, and no decision holds the answer's claims back."""
        return acting.passes(self)

    def trimmed(self) -> str:
        """The answer without its unsound sentences, as well-formed Markdown. It may be empty."""
        return acting.trimmed(self)

    def feedback(self) -> str:
        """For the writer: each bad sentence, and what its source says. Empty if it passes."""
        return acting.feedback(self)

    def following(self, sentence: Sentence) -> "Verdict":
        """This verdict with the graph of one of its `sentences`, which is now traced.

        It is unchanged if it is brief or for the model's own answer, and has no graph if the
        sentence's sources are too long for the model.
        """
        return replace(self, view=self.follow(sentence)) if self.follow else self

    def to_dict(self) -> dict[str, Any]:
        """The fields as plain values, ready for JSON."""
        return asdict(self)

    def to_html(self) -> str:
        """The verdict and its reasons as one page, with no scripts and no remote assets.

        Unless it is brief or has a graph, a supplied answer's weakest sentence is now traced.
        """
        from flowtrust import report

        if self.view or not self.sentences:
            return report.page(self)
        return report.page(self.following(self.sentences[report.weakest(self.sentences)]))

    def _repr_html_(self) -> str:
        from flowtrust import report

        return report.fragment(self)
