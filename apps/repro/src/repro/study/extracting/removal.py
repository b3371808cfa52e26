"""Answer again after taking out the context tokens that a ranking puts first, or last."""

from collections.abc import Iterator

import numpy as np
from emergence import ranking

from repro.data.cases import Case, Cases
from repro.data.question import digest
from repro.study.extracting.models import StepModels
from repro.study.lab import Lab, keys_of

TOKENS = 5


def still_correct(lab: Lab, models: StepModels, rows: Cases) -> dict[str, list[bool]]:
    """For each removal, such as "Emergence order: top", whether each row's answer stays right."""
    removals = [_removals(row) for row in rows]

    def compute(some: list[int]) -> Iterator[dict[str, str]]:
        prompts = {}
        for at in some:
            prompt = models.answerer.prompt(rows[at].question.example)
            for name, places in removals[at].items():
                gone = [prompt.context_tokens[place] for place in places]
                prompts[at, name] = tuple(np.delete(prompt.tokens, gone).tolist())
        distinct = list(dict.fromkeys(prompts.values()))
        answers = dict(zip(distinct, models.answerer.complete([*map(list, distinct)]), strict=True))
        return ({name: answers[prompts[at, name]] for name in removals[at]} for at in some)

    questions = [row.question for row in rows]
    keys = [digest(repr(pair)) for pair in zip(keys_of(questions), removals, strict=True)]
    settings = models.settings | {"answered": "without some tokens"}
    found = lab.remembered("Answered without some tokens", settings, keys, compute, 4)
    return {
        name: [one.correct for one in lab.judged(questions, [row[name] for row in found])]
        for name in removals[0]
    }


def _removals(row: Case) -> dict[str, list[int]]:
    layouts = row.layouts
    rankings = {
        "Emergence order": ranking(-layouts.order),
        "Contribution layout": ranking(layouts.contribution),
        "Principal layout": ranking(layouts.principal),
        "Flowtrust's evidence": ranking(layouts.read),
    }
    return {
        f"{name}: {end}": sorted(places.tolist())
        for name, order in rankings.items()
        for end, places in (("top", order[:TOKENS]), ("bottom", order[-TOKENS:]))
    }
