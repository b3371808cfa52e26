"""A folder of results, and the page and figures that are drawn from it with no model."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd
from flowtrust import FlowtrustError
from flowtrust.research import write_whole

from repro.reporting.findings import Section
from repro.reporting.tables import table

PUBLISHED = Path(__file__).parent.parent / "published"
_PREFACE = """\
`repro report` writes this page from the rows that `repro --profile {profile}` measured. The \
generator is {model} in the template `{template}`, the reranker is {reranker} with {budget} \
calls a context, and labels come from the judge `{judge}`.

- Brackets are 95% intervals: by bootstrap over passages for AUROC and the like, and Wilson's for \
a share. A lead or a change is paired, on the same rows. An ECE's interval tends to lie above \
its value, because resampling adds noise that ECE counts as error.
- SQuAD is drawn at two answerable questions to one unanswerable, HotpotQA has its gold \
paragraphs, and MS MARCO has one passage. A hash of its name puts each article in one of five \
folds: three for training, one for validation and one for the test."""


def save(frame: pd.DataFrame, folder: Path, name: str) -> None:
    narrow = frame.astype(dict.fromkeys(frame.select_dtypes(float), "float32"))
    write_whole(folder / f"{name}.parquet", narrow.to_parquet(compression="zstd", index=False))


def load(folder: Path, name: str) -> pd.DataFrame:
    try:
        return pd.read_parquet(folder / f"{name}.parquet")
    except (OSError, ValueError) as error:
        raise FlowtrustError(
            f"Can't read the results of '{name}' in {folder}; run `repro {name}` again."
        ) from error


def page(title: str, sections: Mapping[str, Section], study: Mapping[str, Any], notes: str) -> str:
    """The notes, the paper's claims, and then each section under its title."""
    parts = [f"# {title}", _PREFACE.format(**study), notes.strip()]
    claims = [
        [f"[{name}](#{name.lower().replace(' ', '-')})", claim.text, claim.measured, claim.held]
        for name, section in sections.items()
        for claim in section.claims
    ]
    if claims:
        parts += [
            "## The paper's claims",
            "Each is judged on the paper's own 12 features. It is undecided where the interval "
            'allows both answers. The bounds that stand for "little" and "hardly" are ours.',
            table(["Experiment", "Claim", "Measured here", "Held"], claims),
        ]
    parts += [f"## {name}\n\n{section.text}" for name, section in sections.items()]
    return "\n\n".join(filter(None, parts))
