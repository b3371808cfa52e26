"""One-fact edits of supported sentences.

Every false row is an edit of one true row beside it, so wording, length and copying are alike
for both labels. The kinds that start with "unseen:" occur only in the test rows.
"""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from random import Random

from repro.data import load
from repro.data.claims import ragtruth
from repro.data.claims.drafts import Draft, by_passages, rows, take
from repro.data.claims.fact_edits import RULES, Edited, edit
from repro.data.claims.judged import Fault, Judged, Side, side_of
from repro.data.claims.lexicon import NEGATION, mentions, overlap
from repro.data.claims.rewording import reword
from repro.data.claims.statements import as_statement, main_clause, split_sentences, stands_alone
from repro.data.question import Question

SIZES: tuple[tuple[str, Side, int], ...] = (
    ("ragtruth", "train", 700),
    ("squad", "train", 1600),
    ("hotpotqa", "train", 920),
    ("squad", "test", 450),
    ("hotpotqa", "test", 250),
)
_PAIRS = 5  # at most, for one set of passages


@dataclass(frozen=True)
class _Claim:
    """A supported sentence. If it answers `question`, rewording must keep the words `gold`."""

    text: str
    question: str | None = None
    gold: str = ""


@dataclass(frozen=True)
class _Source:
    group: str
    passages: tuple[str, ...]
    claims: list[_Claim]


def build(data_dir: Path) -> Iterator[Judged]:
    questions = {name: load(name, data_dir) for name in ("squad", "hotpotqa")}
    for name, side, size in SIZES:
        rng = Random(f"edits {name} {side}")
        if name == "ragtruth":
            sources = _from_answers(list(ragtruth.read(data_dir, "QA")), rng)
        else:
            batches = by_passages((q for q in questions[name] if side_of(q.group) == side), rng)
            # HotpotQA uses some paragraphs for several questions.
            other_side = {
                p for q in questions[name] if side_of(q.group) != side for p in q.example.passages
            }
            sources = (
                _from_questions(batch, rng)
                for batch in batches
                if other_side.isdisjoint(batch[0].example.passages)
            )
        # Sources with negative sentences are rare, so they go first.
        ordered = sorted(sources, key=lambda s: not any(NEGATION.search(c.text) for c in s.claims))
        used = Counter({k: 0 for k in RULES if side == "test" or not k.startswith("unseen:")})
        yield from take(
            (rows("edits", side, s.group, s.passages, _drafts(s, used, rng)) for s in ordered), size
        )


def _from_answers(answers: list[Judged], rng: Random) -> Iterator[_Source]:
    """Sentences of clean training answers that stay close to one sentence of the passages."""
    held_out = {passage for row in answers if row.split == "test" for passage in row.passages}
    clean: dict[str, list[Judged]] = {}
    for row in answers:
        if row.split == "train" and row.correct and held_out.isdisjoint(row.passages):
            clean.setdefault(row.group, []).append(row)
    for batch in rng.sample(list(clean.values()), len(clean)):
        first = batch[0]
        stated = split_sentences("\n".join(first.passages))
        claims = [
            _Claim(text, first.question if overlap(first.question or "", text) >= 0.5 else None)
            for text in dict.fromkeys(s for row in batch for s in split_sentences(row.answer))
            if stands_alone(text) and any(overlap(text, other) >= 0.7 for other in stated)
        ]
        yield _Source(first.group, first.passages, claims)


def _from_questions(batch: list[Question], rng: Random) -> _Source:
    """Passage sentences, and questions turned into statements. Some passages are cut short."""
    passages = tuple(batch[0].example.passages)
    stated = split_sentences("\n".join(passages))
    if cut := rng.random() < 0.4:
        start = rng.choice([i for i, text in enumerate(stated) if stands_alone(text)] or [0])
        stated = stated[start : start + rng.choice((1, 2, 2))]
        passages = (" ".join(stated),)
    claims = []
    for sentence in stated:
        text = main_clause(sentence) if len(sentence.split()) > 24 else sentence
        asked = [
            (q.example.question, q.example.answers[0])
            for q in batch
            if q.example.answers
            and not (cut and q.dataset != "squad")
            and mentions(text, q.example.answers[0])
            and overlap(q.example.question, text) >= 0.4
        ]
        if stands_alone(text):
            claims.append(_Claim(text, *asked[0]) if asked else _Claim(text))
        for question, gold in asked:
            statement = as_statement(question, gold)
            if statement and overlap(statement, " ".join(stated)) >= 0.75:
                claims.append(_Claim(statement, question, gold))
    return _Source(batch[0].group, passages, claims)


def _drafts(source: _Source, used: Counter[str], rng: Random) -> list[Draft]:
    """Pair true sentences with edits, choosing the kinds that have been used least so far."""
    text = "\n".join(source.passages)
    claims = rng.sample(source.claims, len(source.claims))
    claims.sort(key=lambda claim: not NEGATION.search(claim.text))
    wordings = [
        (claim, wording)
        for claim in claims[:6]
        for wording in dict.fromkeys([claim.text, *(reword(claim.text, text, rng) for _ in "12")])
        if mentions(wording, claim.gold) or not claim.gold
    ]
    pairs: list[tuple[str, _Claim, str, Edited]] = []
    counts = used.copy()
    failed = set()
    while len(pairs) < _PAIRS:
        options = (
            (kind, claim, wording)
            for kind in _wanted(counts)
            for claim, wording in rng.sample(wordings, len(wordings))
            if (kind, wording) not in failed
        )
        for kind, claim, wording in options:
            failed.add((kind, wording))
            edited = edit(kind, wording, text, rng)
            if edited and sum(pair[0] == kind for pair in pairs) < 2:
                pairs.append((kind, claim, wording, edited))
                wordings.remove((claim, wording))
                counts[kind] += 1
                break
        else:
            break
    if len(pairs) < 2:
        return []
    used.update(pair[0] for pair in pairs)
    return [draft for pair in pairs for draft in _pair(*pair, claims, rng)]


def _wanted(counts: Counter[str]) -> list[str]:
    """The kinds that aren't yet too common, rarest first. Unseen kinds get a triple share."""
    shares = {kind: n / (3 if kind.startswith("unseen:") else 1) for kind, n in counts.items()}
    limit = 1.6 * sum(shares.values()) / len(shares) + 3
    if counts["negation-added"] > 2 * counts["negation-removed"] + 8:
        del shares["negation-added"]  # or else "not" would predict the label
    return [kind for kind in sorted(shares, key=shares.__getitem__) if shares[kind] <= limit]


def _pair(
    kind: str, claim: _Claim, true: str, false: Edited, claims: list[_Claim], rng: Random
) -> tuple[Draft, Draft]:
    twin = "twin" if true == claim.text else "reworded"
    if kind.startswith("unseen:"):
        twin = "unseen:twin"
    elif kind.startswith(("number", "date")):
        true, false = _contrasted(true, false, rng)
    before = after = ""
    others = [other.text for other in claims if overlap(other.text, claim.text) < 0.35]
    if others and rng.random() < 0.2:
        for other in rng.sample(others, min(len(others), rng.choice((1, 1, 2)))):
            before, after = (
                (f"{before}{other} ", after) if rng.random() < 0.5 else (before, f"{after} {other}")
            )
    faults = tuple(
        replace(fault, start=fault.start + len(before), end=fault.end + len(before))
        for fault in false.faults
    )
    return (
        Draft(twin, claim.question, before + true + after),
        Draft(kind, claim.question, before + false.text + after, faults),
    )


def _contrasted(true: str, false: Edited, rng: Random) -> tuple[str, Edited]:
    """Sometimes end with "in 1974, not 1975" and its reverse, so that true rows say "not" too."""
    fault = false.faults[0]
    head, new = false.text[: fault.start], false.text[fault.start : fault.end]
    unit = false.text[fault.end : -1]
    if not re.fullmatch(r"%?(?: [a-z]+s)?", unit) or not true.startswith(head):
        return true, false
    if NEGATION.search(true) or not re.search(r"\b(?!and |or )[a-z]+ $", head):
        return true, false
    old, new = true[fault.start : -1], new + unit
    if rng.random() < 0.5:  # offsets the "not" that negation adds to false rows
        return f"{head}{old}, not {new}.", false
    denied = Fault(len(f"{head}{new}, "), len(f"{head}{new}, not {old}"), "conflict")
    return f"{head}{old}, not {new}.", Edited(f"{head}{new}, not {old}.", (fault, denied))
