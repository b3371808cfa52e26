"""Run an experiment by its name, and put the results of several on a page."""

from collections.abc import Iterable
from pathlib import Path

import pandas as pd
from flowtrust import FlowtrustError
from flowtrust.research.running import write_whole

from repro.experiments import (
    FOR_USERS,
    TITLES,
    ablation,
    calibrated_baselines,
    calibrating,
    claims,
    evidence,
    faithfulness,
    features,
    flow_or_relevance,
    guarantee,
    in_full,
    judge,
    knowing_more,
    languages,
    main,
    persistence,
    portable,
    probe,
    reranker,
    retrieved,
    shipped,
    support,
    transfer,
    verified_relevance,
)
from repro.reporting import pages
from repro.reporting.findings import short
from repro.study.study import Study

_MODULES = {
    "shipped": shipped,
    "probe": probe,
    "guarantee": guarantee,
    "retrieved": retrieved,
    "support": support,
    "portable": portable,
    "ablation": ablation,
    "main": main,
    "in-full": in_full,
    "reranker": reranker,
    "transfer": transfer,
    "persistence": persistence,
    "features": features,
    "flow-or-relevance": flow_or_relevance,
    "verified-relevance": verified_relevance,
    "calibrated-baselines": calibrated_baselines,
    "knowing-more": knowing_more,
    "faithfulness": faithfulness,
    "evidence": evidence,
    "languages": languages,
    "judge": judge,
}
_GENERATED = "A model's own answers"
# Each page's file name, its title and its experiments.
PAGES = {
    "generated": (_GENERATED, FOR_USERS),
    "paper": ("The paper, reproduced", tuple(name for name in TITLES if name not in FOR_USERS)),
}


def run(study: Study, name: str) -> None:
    """Measure an experiment, and keep its table in the profile's folder of results."""
    frame, recipe = _MODULES[name].measure(study), study.profile.recipe
    frame.attrs["study"] = {
        "profile": study.profile.name,
        "model": short(study.first.model),
        "template": recipe.template,
        "reranker": short(recipe.reranker),
        "budget": recipe.budget,
        "paper_calls": study.profile.as_in_paper[1],
        "judge": study.profile.judge,
    }
    pages.save(frame, study.lab.out / study.profile.name, name)


def measured(results: Path, names: Iterable[str] = TITLES) -> list[str]:
    """The names, among `names`, of the experiments that have a table in `results`."""
    return [name for name in names if (results / f"{name}.parquet").exists()]


def _tables(results: Path, names: list[str]) -> dict[str, pd.DataFrame]:
    frames = {name: pages.load(results, name) for name in measured(results, names)}
    if "in-full" in frames and measured(results, ["main"]):
        frames["in-full"] = in_full.beside(frames["in-full"], pages.load(results, "main"))
    return frames


def page(
    results: Path,
    figures: Path,
    names: Iterable[str] = TITLES,
    title: str = "Results",
    notes: Path | None = None,
) -> str:
    """A page with a section for each experiment in `names` that has a table in `results`."""
    frames = _tables(results, list(names))
    if not frames:
        raise FlowtrustError(f"There are no results in {results}; run `repro --profile cpu`.")
    sections = {TITLES[name]: _MODULES[name].report(one, figures) for name, one in frames.items()}
    if title == _GENERATED:
        sections |= calibrating.sections(results)
    text = notes.read_text(encoding="utf-8") if notes and notes.exists() else ""
    return pages.page(title, sections, next(iter(frames.values())).attrs["study"], text)


def write_pages(results: Path, folder: Path) -> list[Path]:
    """Write each page that has results. Its notes are the file of the same name in `results`.

    results.md and languages.md are the short pages for users, and the full tables go in `tables`.
    """
    texts, tables, checked = {}, folder / "tables", claims.tables(results)
    for file, (title, names) in PAGES.items():
        if measured(results, names) or not measured(results):
            notes = results / f"{file}.md"
            texts[tables / notes.name] = page(results, tables / "figures", names, title, notes)
    if checked:
        texts[tables / "checking.md"] = claims.page(results)
    if checked and (results / "results.md").exists():
        found = claims.summaries(checked) | {"own": probe.summary(pages.load(results, "probe"))}
        for name in "results.md", "languages.md":
            texts[folder / name] = (results / name).read_text("utf-8").format(**found).rstrip()
    for path, text in texts.items():
        write_whole(path, f"{text}\n".encode())
    return [*texts]
