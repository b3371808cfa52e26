"""Every step of the study that runs a model. Each keeps its rows in the lab's cache."""
