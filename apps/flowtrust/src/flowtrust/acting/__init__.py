"""What to do about a verdict: pass the answer, trim it, or have it written again."""

from flowtrust.acting.feedback import feedback
from flowtrust.acting.guarding import guarded
from flowtrust.acting.rules import CUT_OFF, is_sound, passes, soundness
from flowtrust.acting.trimming import Trimmer, trimmed, withheld

__all__ = [
    "CUT_OFF",
    "Trimmer",
    "feedback",
    "guarded",
    "is_sound",
    "passes",
    "soundness",
    "trimmed",
    "withheld",
]
