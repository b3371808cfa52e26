"""Save and load the tables of results, and put a page together from its sections."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd
from flowtrust import FlowtrustError
from flowtrust.research.running import write_whole

from repro.reporting.findings import Section
from repro.reporting.tables import table

PUBLISHED = Path(__file__).parent.parent / "published"
_PREFACE = """\
`repro report` writes this page from the rows that `repro --profile {profile}` measured. A row is \
one question with its answer and label. The answers come from {model}, with the prompt template \
`{template}`. The reranker is {reranker}, with {budget} calls for each context. The `{judge}` \
judge labels each answer right or wrong.

- Brackets are 95% intervals. Those of AUROC and similar metrics come from a bootstrap over \
passages, and those of shares are Wilson intervals. A lead or a change is a paired difference on \
the same rows. An ECE's interval tends to lie above its value, because resampling adds noise that \
ECE counts as error.
- The SQuAD sample has two answerable questions for each unanswerable one. A HotpotQA question \
comes with its gold paragraphs, and an MS MARCO question with one passage.
- Each article goes to one of five folds, by a hash of its name. Three folds are for training, one \
for validation and one for the test."""
_OTHER_MODELS = """
- Figures that are marked as the paper's come from **other models**: Llama-3.2-3B and, in \
parentheses, Gemma-3-4B, with Qwen3-Reranker-8B."""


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
    """A page with a preface, the notes, the paper's claims, and each section under its title.

    Whatever the notes say before their first heading opens the page, ahead of the preface.
    """
    claims = [
        [f"[{name}](#{name.lower().replace(' ', '-')})", claim.text, claim.measured, claim.held]
        for name, section in sections.items()
        for claim in section.claims
    ]
    opening, heading, rest = f"\n{notes}".partition("\n## ")
    preface = _PREFACE.format(**study) + (_OTHER_MODELS if claims else "")
    parts = [f"# {title}", opening.strip(), preface, (heading + rest).strip()]
    if claims:
        parts += [
            "## The paper's claims",
            "Each claim is tested with the paper's own 12 features. A claim is undecided if its "
            'interval allows both answers. Where a claim says "little" or "hardly", the numeric '
            "bound is ours.",
            table(["Experiment", "Claim", "Measured here", "Held"], claims),
        ]
    parts += [f"## {name}\n\n{section.text}" for name, section in sections.items()]
    return "\n\n".join(filter(None, parts))
