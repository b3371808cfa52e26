"""From every earlier stored format to today's. No other file knows of them.

| Calibrator format | What it added                                                        |
|-------------------|----------------------------------------------------------------------|
| 2                 | The joint probe                                                      |
| 3                 | A scope, the held-out rows' groups, and a checker made of probes     |
| 4                 | A checker made of a verifier, the weights' fingerprints, `certified` |
"""

from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

from layer_ensemble import NetworkProbe

from flowtrust.checking.probes.reading import Probes
from flowtrust.checking.probes.scorer import Inputs, Scorer
from flowtrust.text.templates import REMIND_AFTER, TEMPLATES

_NO_SCOPE: dict[str, Any] = {
    **{"rows": {}, "longest_answer": {}, "longest_context": {}},
    **{"languages": [], "dtype": None},
}
# Format 3 named a script, and not its language.
_SPOKEN = {
    "the Han script": ["Chinese", "Japanese"],
    "the Hiragana script": ["Japanese"],
    "the Katakana script": ["Japanese"],
    "the Arabic script": ["Arabic", "Persian", "Urdu"],
    "the Cyrillic script": [
        *("Russian", "Ukrainian", "Bulgarian", "Serbian"),
        *("Belarusian", "Kazakh", "Macedonian", "Mongolian"),
    ],
}
_SCORERS, _PROBES = ("claims", "questions"), ("words", "whole", "stack")


def calibrator(stored: Mapping[str, Any]) -> dict[str, Any]:
    """A `flowtrust.json`. Earlier thresholds were set under other rules, so none is certified."""
    if stored["format"] >= 4:
        return dict(stored)
    scope, recipe = _scope(stored.get("scope") or _NO_SCOPE), stored["recipe"]
    named = TEMPLATES.get(recipe["template"])
    if named and named.reminder and "remind_after" not in recipe:
        # Its longer contexts had no reminder after them, and now have one.
        longest = {form: min(most, REMIND_AFTER) for form, most in scope["longest_context"].items()}
        scope = scope | {"longest_context": longest}
    return {
        **{"joint": None, "checker": False, "defaults": None, "adapted": None},
        **stored,
        **{"scope": scope, "weights": {}, "certified": False},
        "held_out": {"groups": None} | stored["held_out"],
    }


def checker(stored: Mapping[str, Any]) -> dict[str, Any]:
    """A `checker.json`."""
    return {"revision": None, "certified": False, **stored, "scope": _scope(stored["scope"])}


def _scope(stored: Mapping[str, Any]) -> dict[str, Any]:
    names = (one for name in stored["languages"] for one in _SPOKEN.get(name, [name]))
    return {**stored, "languages": list(dict.fromkeys(names))}


def record(stored: Mapping[str, Any]) -> dict[str, Any]:
    """A row of a run."""
    disputed = stored["grounded"] + sum(rival["supported"] for rival in stored["rivals"]) > 1
    added = {"layouts": None, "relevance": None, "check": None, "weights": {}, "disputed": disputed}
    return {**added, **stored}


def read_probes(stored: Mapping[str, Any], folder: Path) -> Probes | None:
    """What a checker of format 3 has in place of a verifier."""

    def scorer(name: str) -> Scorer:
        inputs = Inputs(**{kind: tuple(names) for kind, names in stored[name]["inputs"].items()})
        words, whole, stack = (NetworkProbe.load(folder / name / probe) for probe in _PROBES)
        return Scorer(inputs, words, whole, stack, tuple(stored[name]["line"]))

    if not stored.get("claims"):
        return None
    return Probes(scorer("claims"), scorer("questions") if stored.get("questions") else None)


def write_probes(probes: Probes | None, folder: Path) -> dict[str, Any]:
    """For such a checker that was adapted. Returns what its `checker.json` must also hold."""
    stored = {}
    for name in _SCORERS:
        if scorer := getattr(probes, name, None):
            stored[name] = {"inputs": asdict(scorer.inputs), "line": scorer.line}
            for probe in _PROBES:
                getattr(scorer, probe).save(folder / name / probe)
    return stored
