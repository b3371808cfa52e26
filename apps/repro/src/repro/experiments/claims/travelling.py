"""Whether the shipped thresholds keep their risk on a set that had no say in them."""

from dataclasses import replace
from itertools import product

import numpy as np
from flowtrust.research.checking import Checker

from repro.experiments.claims.measures import RISKS, TITLES
from repro.reporting.tables import table


def report(checker: Checker) -> str:
    """Refusals have a threshold of their own, from one set, and so are left out."""
    held = [row for row in checker.held_out if row.dataset and row.form != "refusal"]
    names = [x for x in TITLES if {row.correct for row in held if row.dataset == x} == {0, 1}]
    lines = []
    for name, risk in product(names, RISKS):
        others = replace(checker, held_out=tuple(row for row in held if row.dataset != name))
        found = others.threshold("long", risk)
        least = (found and found[0].threshold) or np.inf
        own = [row for row in held if row.dataset == name]
        sound, wrong = (
            np.mean([x.eligible and x.probability >= least for x in own if x.correct == side])
            for side in (True, False)
        )
        run = f"{wrong / (sound + wrong):.0%}" if sound + wrong else "-"
        lines.append([TITLES[name], len(own), f"{risk.most:.0%}", f"{sound:.0%}", run])
    header = [
        "Set left out",
        "Answers",
        "Risk asked",
        "Sound ones accepted",
        "Risk, if half are wrong",
    ]
    return table(header, lines) if len(names) > 1 else ""
