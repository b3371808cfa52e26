"""What the verifier reads of an answer, and the checker that calibrates it."""

from flowtrust.acting.rules import soundness
from flowtrust.checking.pairing import paired
from flowtrust.checking.standalone import Standalone, Thread
from flowtrust.confidence.claims.checker import Checker
from flowtrust.confidence.claims.fitting import Checked, calibrated
from flowtrust.confidence.folders import ship_checker
from flowtrust.confidence.scope import Scope
from flowtrust.recipe import ANSWER_VERIFIER, answer_verifier
from flowtrust.sources.library import Library, Premise, stems_of
from flowtrust.text.statements import Statement, statements

__all__ = [
    "ANSWER_VERIFIER",
    "Checked",
    "Checker",
    "Library",
    "Premise",
    "Scope",
    "Standalone",
    "Statement",
    "Thread",
    "answer_verifier",
    "calibrated",
    "paired",
    "ship_checker",
    "soundness",
    "statements",
    "stems_of",
]
