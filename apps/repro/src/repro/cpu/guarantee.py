"""Whether certified thresholds keep their promise on real answers."""

import numpy as np
from calibrate import certify
from flowtrust.detector import Detector

from repro.rows import Rows
from repro.tables import table

_RISKS, _RESPLITS = (0.1, 0.2, 0.3), 1000


def report(detector: Detector, rows: Rows) -> str:
    rng, names = np.random.default_rng(0), rows.passages
    scores, labels = detector.probabilities(rows.extractions), rows.labels
    passages = [np.flatnonzero(names == one) for one in np.unique(names)]
    lines = []
    for risk in _RISKS:
        issued, broken, fresh_risks = 0, 0, list[bool]()
        for _ in range(_RESPLITS):
            chosen = rng.integers(len(passages), size=len(passages))
            drawn = np.concatenate([passages[at] for at in chosen])
            if (threshold := certify(scores[drawn], labels[drawn], risk).threshold) is not None:
                accepted = scores >= threshold
                issued += 1
                broken += (~labels[accepted]).mean() > risk
                fresh_risks.extend(~np.delete(labels, drawn)[np.delete(accepted, drawn)])
        shipped = detector.guarantee(risk)
        lines.append(
            [
                f"{risk:.0%}",
                "none" if shipped.threshold is None else f"{shipped.threshold:.3f}",
                f"{shipped.coverage:.0%}",
                f"{issued / _RESPLITS:.0%}",
                f"{broken / _RESPLITS:.1%}",
                f"{np.mean(fresh_risks):.1%}" if fresh_risks else "-",
            ]
        )
    header = [
        "Maximum risk",
        "Threshold",
        "Coverage",
        "Resplits certified",
        "Broken (10% allowed)",
        "Risk on rows left out",
    ]
    return (
        f"Thresholds are certified at 90% confidence on all {len(rows)} test rows. Each of "
        f"{_RESPLITS} resplits draws their passages with replacement and certifies anew. It is "
        "broken if its threshold's risk on all the test rows, which is the true risk for such "
        "draws, is too high.\n\n" + table(header, lines)
    )
