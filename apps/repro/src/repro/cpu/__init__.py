"""The cpu profile: fit the shipped calibrators, and measure them on articles they never saw."""

from dataclasses import replace
from pathlib import Path

from flowtrust import calibrators, terminal
from flowtrust.feature_sets import FEATURE_SETS
from flowtrust.fitting import fit

from repro.cpu import ablation, comparison, guarantee, record, support, transfer
from repro.lab import Lab
from repro.profiles import PROFILES, RAMDOCS, SECOND_MODEL, SECOND_PROFILE
from repro.splits import split_of


def run(lab: Lab, ship: Path | None) -> None:
    second = replace(lab.recipe, model=SECOND_MODEL)
    rows = lab.rows([q for name, n in PROFILES["cpu"].items() for q in lab.questions(name, n)])
    small = lab.rows(
        [q for name, n in SECOND_PROFILE.items() for q in lab.questions(name, n)], second
    )
    fitted, small_fitted = (part.within("train", "validation") for part in (rows, small))
    test, small_test = rows.within("test"), small.within("test")

    plans = {
        "default": (fitted, test, lab.recipe, "default"),
        "paper": (fitted, test, lab.recipe, "paper"),
        "portable": (fitted, test, lab.recipe, "portable"),
        "second": (small_fitted, small_test, second, "default"),
    }
    detectors = {}
    with terminal.progress("Fitted calibrators", len(plans)) as advance:
        for name, (train, held, recipe, features) in plans.items():
            detectors[name], _ = fit(train.labelled, held.labelled, recipe, FEATURE_SETS[features])
            advance(1)
    if ship is not None:
        calibrators.save(detectors["portable"], ship / "portable")
        for detector in (detectors["default"], detectors["second"]):
            calibrators.save(detector, ship / calibrators.folder_name(detector.recipe.model))

    ramdocs = [one for one in lab.questions("ramdocs", 500) if split_of(one.group) == "test"]
    sections = {
        "Detectors": comparison.report(lab, detectors, fitted, test),
        "Ablation": ablation.report(fitted),
        "Guarantee": guarantee.report(detectors["default"], test),
        "Support": support.report(detectors["default"], test, lab.rows(ramdocs[:RAMDOCS])),
        "Other models": transfer.report(detectors, test, small_fitted, small_test),
    }
    record.write(lab.out / "cpu-rows.parquet", {lab.recipe.model: rows, SECOND_MODEL: small})
    lab.publish("cpu", "\n\n".join(f"## {title}\n\n{text}" for title, text in sections.items()))
