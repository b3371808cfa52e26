"""Each of the 12 features alone, and then added one by one: the paper's Table 8 and Figure 6."""

from pathlib import Path

import numpy as np
import pandas as pd
from calibrate import with_interval
from flowtrust.research.tracing import PAPER_FEATURES
from matplotlib.figure import Figure

from repro.reporting.figures import save
from repro.reporting.findings import Claim, Section, above, all_of, area, lead, signed, squad_calls
from repro.reporting.tables import table
from repro.study.methods import calibrated
from repro.study.study import Study

_IN_THE_PAPER = {"simulatability": ".54 to .61", "concentration": ".63, .64", "relevance": ".67"}


def measure(study: Study) -> pd.DataFrame:
    rows = study.as_in_paper()
    alone = {name: rows.feature(name) for name in PAPER_FEATURES}
    features = np.column_stack(list(alone.values()))
    added = {
        f"up to {name}": calibrated(rows, features[:, : at + 1], study.few_trials)
        for at, name in enumerate(PAPER_FEATURES)
    }
    return rows.frame(alone | added)


def report(frame: pd.DataFrame, figures: Path) -> Section:
    alone, added = (
        [area(frame, f"{how}{name}") for name in PAPER_FEATURES] for how in ("", "up to ")
    )
    lines = [
        [
            f"`{name}`",
            with_interval(own),
            _IN_THE_PAPER[name.partition("_")[0]],
            with_interval(so_far),
        ]
        for name, own, so_far in zip(PAPER_FEATURES, alone, added, strict=True)
    ]
    figure = Figure(figsize=(7.5, 4.5), layout="constrained")
    axes = figure.add_subplot()
    for label, estimates, style, shift in (
        ("alone", alone, "s", -0.1),
        ("added", added, "o-", 0.1),
    ):
        value, low, high = np.array([(e.value, e.low, e.high) for e in estimates if e]).T
        errors = abs(np.array([low, high]) - value)
        axes.errorbar(value, np.arange(len(value)) + shift, xerr=errors, fmt=style, label=label)
    axes.set_yticks(range(len(PAPER_FEATURES)), PAPER_FEATURES)
    axes.axvline(0.5, color="0.6", linewidth=0.8)
    axes.set(
        xlabel=f"AUROC on SQuAD 2.0 (n = {len(frame)})", ylim=(len(PAPER_FEATURES) - 0.5, -0.5)
    )
    axes.legend()

    outcomes = [above(estimate, 0.5) for estimate in alone]
    best = PAPER_FEATURES[int(np.argmax([estimate.value if estimate else 0 for estimate in alone]))]
    gain = lead(frame, f"up to {PAPER_FEATURES[-1]}", best)
    claims = [
        Claim(
            "Each feature alone beats chance", f"{outcomes.count('yes')} of 12", all_of(outcomes)
        ),
        Claim("Together they beat the best alone", f"{signed(gain)} against `{best}`", above(gain)),
    ]
    parts = [
        f"AUROC on {len(frame)} SQuAD rows, with {squad_calls(frame)}. The first figure is that "
        "of the raw feature alone. For the last, the trees are fitted on that feature and all "
        "those above it in the table, and scored out of fold.",
        table(["Feature", "Alone", "Paper's models", "With those above"], lines),
        save(figure, figures, "features", 680),
    ]
    return Section("\n\n".join(parts), claims)
