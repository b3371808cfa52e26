"""Every method on every data set and model: the paper's Tables 1, 3 and 4, and Figure 5."""

from repro.experiments.main.comparing import report
from repro.experiments.main.scoring import METHODS, measure

__all__ = ["METHODS", "measure", "report"]
