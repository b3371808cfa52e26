"""Which template a model answers best in, on validation articles."""

from itertools import groupby

from flow_attrib import Tracer
from flowtrust.cli import terminal
from flowtrust.cli.display import with_interval
from flowtrust.models.loading import load_generator
from flowtrust.text.templates import TEMPLATES
from flowtrust.tracing.answerer import Answerer

from repro.data import load, sample
from repro.lab import Lab
from repro.splits import split_of
from repro.tables import proportion, table


def run(lab: Lab, count: int) -> None:
    validation = [one for one in load("squad", lab.data) if split_of(one.group) == "validation"]
    questions = sample(validation, count, per_passage=6)
    model, tokenizer = load_generator(lab.recipe, lab.workers.device)
    lines = []
    for name in TEMPLATES:
        answerer, answers = Answerer(model, tokenizer, name, Tracer(model)), list[str]()
        with terminal.progress(f"Answered in '{name}'", len(questions)) as advance:
            for _, same in groupby((one.example for one in questions), lambda one: one.passages):
                batch = [(example, answerer.prompt(example)) for example in same]
                answers += [answer.text for answer in answerer.answer(batch)]
                advance(len(batch))
        correct = [judgement.correct for judgement in lab.judged(questions, answers)]
        refused = sum(ok for ok, one in zip(correct, questions, strict=True) if not one.answerable)
        lines.append([name, sum(correct) - refused, refused, with_interval(proportion(correct))])
    answerable = sum(question.answerable for question in questions)
    header = [
        "Template",
        f"Right, of {answerable} answerable",
        f"Refused, of {len(questions) - answerable} unanswerable",
        "Accuracy",
    ]
    lab.publish(
        "templates",
        f"{lab.recipe.model} on SQuAD 2.0 validation articles.\n\n{table(header, lines)}",
    )
