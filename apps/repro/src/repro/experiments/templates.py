"""Which template a model answers best in, on validation articles."""

from dataclasses import replace
from itertools import groupby

from calibrate import proportion, with_interval
from flowtrust.cli import terminal
from flowtrust.research.running import Models
from flowtrust.research.tracing import TEMPLATES, Answerer, Prompter, template_named

from repro.data import load, sample
from repro.data.splits import split_of
from repro.reporting.tables import table
from repro.study.lab import Lab
from repro.study.profiles import DATASETS, RETRIEVED


def run(lab: Lab, count: int) -> None:
    validation = [one for one in load("squad", lab.data) if split_of(one.group) == "validation"]
    questions = sample(validation, count, per_passage=6)
    model, tokenizer = Models(lab.recipe, lab.workers.device, packed=False).generator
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


def run_reminder(lab: Lab, count: int) -> None:
    """The recipe's template with and without its reminder, on contexts that are long enough."""
    model, tokenizer = Models(lab.recipe, lab.workers.device).generator
    answerer = Answerer(model, tokenizer, lab.recipe)
    prompter, lines = Prompter(tokenizer, template_named(lab.recipe.template)), []
    for short, full in RETRIEVED.items():
        long = [
            one
            for one in load(full, lab.data)
            if split_of(one.group) != "test" and lab.recipe.reminder_for(one.example.passages)
        ]
        questions = sample(long, count // len(RETRIEVED))
        without: list[str] = []
        reminded: list[str] = []
        with terminal.progress(f"Answered {DATASETS[short]}", len(questions)) as advance:
            for example in (one.example for one in questions):
                without += answerer.complete([prompter.build(example).tokens])
                reminded += answerer.complete([answerer.prompt(example).tokens])
                advance(1)
        for name, answers in (("no", without), ("yes", reminded)):
            right = [judgement.correct for judgement in lab.judged(questions, answers)]
            shares = proportion([not answer for answer in answers]), proportion(right)
            lines.append([DATASETS[short], len(questions), name, *map(with_interval, shares)])
    header = ["All passages of", "n", "Reminder", "Empty answers", "Right"]
    lab.publish("reminder", f"{lab.recipe.model}, not on test rows.\n\n{table(header, lines)}")
