"""The scorer of the model's own answers: probes and boosted trees on its trace."""
