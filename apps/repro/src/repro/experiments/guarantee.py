"""Whether certified thresholds keep their promise on real answers."""

from pathlib import Path

import numpy as np
import pandas as pd
from calibrate import certify, proportion, with_interval

from repro.reporting.findings import Section
from repro.reporting.tables import table
from repro.study.study import Study

_RISKS, _RESPLITS = (0.1, 0.2, 0.3), 1000


def measure(study: Study) -> pd.DataFrame:
    """A table with one line for each maximum risk and resplit."""
    calibrator, rows = study.calibrators["default"], study.rows().within("test")
    scores, labels, names = calibrator.probabilities(rows.records), rows.labels, rows.passages
    rng, passages = np.random.default_rng(0), [np.flatnonzero(names == n) for n in np.unique(names)]
    lines = []
    for risk in _RISKS:
        shipped = calibrator.guarantee(risk)
        for _ in range(_RESPLITS):
            chosen = rng.integers(len(passages), size=len(passages))
            drawn = np.concatenate([passages[at] for at in chosen])
            threshold = certify(scores[drawn], labels[drawn], risk).threshold
            accepted = scores >= (np.inf if threshold is None else threshold)
            wrong = accepted & ~labels
            lines.append(
                {
                    "risk": risk,
                    "threshold": "none"
                    if shipped.threshold is None
                    else f"{shipped.threshold:.3f}",
                    "coverage": shipped.coverage,
                    "certified": threshold is not None,
                    "broken": wrong.sum() > risk * accepted.sum(),
                    "accepted of the rest": np.delete(accepted, drawn).sum(),
                    "wrong of the rest": np.delete(wrong, drawn).sum(),
                }
            )
    frame = pd.DataFrame(lines)
    frame.attrs = {"rows": len(rows)}
    return frame


def report(frame: pd.DataFrame, _: Path) -> Section:
    lines = []
    for risk, splits in frame.groupby("risk"):
        accepted, wrong = (splits[f"{how} of the rest"].sum() for how in ("accepted", "wrong"))
        line = [f"{risk:.0%}", splits.threshold.iloc[0], f"{splits.coverage.iloc[0]:.0%}"]
        line += [f"{splits.certified.mean():.0%}", with_interval(proportion(splits.broken))]
        lines.append([*line, f"{wrong / accepted:.1%}" if accepted else "-"])
    header = ["Maximum risk", "Threshold", "Coverage", "Resplits certified"]
    header += ["Broken (0.1 allowed)", "Risk on rows left out"]
    text = (
        "With `--max-risk`, Flowtrust accepts only answers whose confidence reaches a certified "
        "threshold. The risk is the share of accepted answers that are wrong, and the coverage is "
        "the share of answers that are accepted. The thresholds below are certified at 90% "
        f"confidence on all {frame.attrs['rows']} test rows.\n\n"
        f"The last three columns check that guarantee on {len(frame) // len(lines)} resplits. Each "
        "resplit draws the test passages with replacement, and certifies a new threshold on the "
        "rows that it drew. For such draws, a threshold's true risk is its risk on all the test "
        "rows. The guarantee is broken when that risk exceeds the maximum, which is allowed in at "
        "most 10% of resplits. The last column is the risk on the rows that a resplit did not draw."
    )
    return Section(f"{text}\n\n{table(header, lines)}")
