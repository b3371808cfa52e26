"""`repro teach`: a verifier learns whether a short answer to a question follows from its passages.

It learns from the answers that the generator really gives, as the judge labels them.
"""

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

from flowtrust import Example
from flowtrust.research.checking import ANSWER_VERIFIER, Library, Thread, paired
from flowtrust.research.running import resolve_device
from verifier import DEFAULT, Labelled, Verifier
from verifier.training import Schedule

from repro.data import Question
from repro.study.lab import keys_of
from repro.study.study import Study
from repro.training.train import trained

_MOST = {"squad": 2200, "hotpotqa": 500, "msmarco": 200}  # questions
_SCHEDULE = Schedule(rate=5e-4, decay=0.7)
_SHORT = 12  # words


def run(study: Study, ship: bool) -> Path:
    """Returns the adapter's folder."""
    folder = study.lab.out / "train" / "answers"
    start = Verifier.from_pretrained(DEFAULT, device=resolve_device(study.lab.workers.device))
    taught = trained(start, partial(rows_of, study), _SCHEDULE, folder)
    if ship:
        taught.save(ANSWER_VERIFIER)
    return folder


def rows_of(study: Study) -> list[Labelled]:
    questions = [one for name, most in _MOST.items() for one in study.untouched(name)[:most]]
    answers = _answered(study, questions)
    judgements = study.lab.judged(questions, answers)
    # HotpotQA's other paragraphs never answer the question, so a label holds among them too.
    short = [one for one in questions if one.dataset == "hotpotqa"]
    distracted = dict(zip(short, study.with_all_passages("hotpotqa", short), strict=True))
    rows = []
    for question, answer, judgement in zip(questions, answers, judgements, strict=True):
        example, said = question.example, [(answer, judgement.correct)]
        # These two sets have few questions, so a wrong answer comes with the right one.
        if question.dataset != "squad" and not judgement.correct and example.answers:
            said += [(gold, True) for gold in example.answers[:1] if len(gold.split()) <= _SHORT]
        forms = [example]
        if question.dataset == "hotpotqa":
            forms.append(distracted[question].example)
        rows += [_labelled(form, *one) for form in forms for one in said]
    return rows


def _labelled(example: Example, answer: str, correct: bool) -> Labelled:
    pair, _ = paired(Thread(example).answering(answer), Library(example.passages))
    return Labelled(pair, ("supported",) if correct else ("unsupported", "contradicted"))


def _answered(study: Study, questions: Sequence[Question]) -> list[str]:
    models = study.models()

    def compute(some: list[int]) -> Iterator[dict[str, str]]:
        prompts = [models.answerer.prompt(questions[at].example).tokens for at in some]
        return ({"answer": answer} for answer in models.answerer.complete(prompts))

    settings = models.settings | {"answered": "untraced"}
    found = study.lab.remembered("Answered", settings, keys_of(questions), compute)
    return [row["answer"] for row in found]
