"""Whether certified thresholds keep their promise on real answers."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from calibrate import certify, proportion, with_interval
from flowtrust.research.fitting import Calibrator

from repro.reporting.findings import Section
from repro.reporting.tables import table
from repro.study.study import Study

_RISKS, _RESPLITS = (0.1, 0.2, 0.3, 0.4), 1000


def measure(study: Study) -> pd.DataFrame:
    """A table with one line for each maximum risk and resplit."""
    calibrator = study.calibrator()
    frame = pd.DataFrame(line for risk in _RISKS for line in _resplits(calibrator, risk))
    frame.attrs = {
        "rows": len(calibrator.held_out),
        "groups": len(set(calibrator.held_groups or ())),
    }
    return frame


def _resplits(calibrator: Calibrator, risk: float) -> Iterator[dict[str, Any]]:
    scores, labels = map(np.array, zip(*calibrator.held_out, strict=True))
    group = np.array(calibrator.held_groups)
    sizes, rng = np.bincount(group), np.random.default_rng(0)
    members = [np.flatnonzero(group == at) for at in range(len(sizes))]
    shipped = calibrator.guarantee(risk)

    def is_broken(threshold: float | None, weights: np.ndarray) -> bool:
        accepted = scores >= (np.inf if threshold is None else threshold)
        return bool((weights * accepted) @ (~labels - risk) > 0)

    for _ in range(_RESPLITS):
        chosen = rng.integers(len(sizes), size=len(sizes))
        drawn = np.concatenate([members[at] for at in chosen])
        draws = np.repeat(np.arange(len(chosen)), sizes[chosen])  # a group drawn twice is two
        grouped = certify(scores[drawn], labels[drawn], risk, groups=draws).threshold
        independent = certify(scores[drawn], labels[drawn], risk).threshold
        yield {
            "risk": risk,
            "threshold": "none" if shipped.threshold is None else f"{shipped.threshold:.3f}",
            "coverage": shipped.coverage,
            "certified": grouped is not None,
            "broken": is_broken(grouped, 1 / sizes[group]),
            "broken without groups": is_broken(independent, np.ones(len(group))),
        }


def report(frame: pd.DataFrame, _: Path) -> Section:
    lines = []
    for risk, splits in frame.groupby("risk"):
        line = [f"{risk:.0%}", splits.threshold.iloc[0], f"{splits.coverage.iloc[0]:.0%}"]
        broken = (proportion(splits[name]) for name in ("broken", "broken without groups"))
        lines.append([*line, f"{splits.certified.mean():.0%}", *map(with_interval, broken)])
    header = ["Maximum risk", "Threshold", "Coverage", "Resplits certified"]
    header += ["Broken (0.1 allowed)", "Broken without groups"]
    text = (
        "With `--max-risk`, Flowtrust accepts only answers whose confidence reaches a "
        "threshold. The risk is the share of accepted answers that are wrong, and the coverage is "
        "the share of answers that are accepted. The thresholds below are tested at 90% "
        f"confidence on the {frame.attrs['rows']} test rows, which form {frame.attrs['groups']} "
        "groups. A SQuAD article is one group, and so is each other question, whether it is asked "
        "with few passages or also with all. Groups count "
        "equally, so the risk is mostly that of HotpotQA and MS MARCO.\n\n"
        f"The last three columns check that guarantee on {len(frame) // len(lines)} resplits. Each "
        "resplit draws the groups with replacement, and certifies a new threshold on those. For "
        "such draws, a threshold's true risk is its risk on all the test rows. The guarantee is "
        "broken when that risk exceeds the maximum. The last column certifies the same draws as "
        "if their rows were independent, and counts rows equally. `repro guarantee --shipped` "
        "makes this table with no model."
    )
    return Section(f"{text}\n\n{table(header, lines)}")
