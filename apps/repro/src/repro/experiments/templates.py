"""Which template a model answers best in, on validation articles."""

from dataclasses import replace
from itertools import groupby

from calibrate import proportion, with_interval
from flowtrust.cli import terminal
from flowtrust.research import TEMPLATES, Answerer, load_generator

from repro.data import load, sample
from repro.data.splits import split_of
from repro.reporting.tables import table
from repro.study.lab import Lab


def run(lab: Lab, count: int) -> None:
    validation = [one for one in load("squad", lab.data) if split_of(one.group) == "validation"]
    questions = sample(validation, count, per_passage=6)
    model, tokenizer = load_generator(lab.recipe, lab.workers.device)
    lines = []
    for name in TEMPLATES:
        answerer = Answerer(model, tokenizer, replace(lab.recipe, template=name))
        answers: list[str] = []
        with terminal.progress(f"Answered in '{name}'", len(questions)) as advance:
            for _, same in groupby((one.example for one in questions), lambda one: one.passages):
                prompts = [answerer.prompt(example).tokens for example in same]
                answers += answerer.complete(prompts)
                advance(len(prompts))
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
