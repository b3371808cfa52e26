"""The model's own answer: from its trace to the features, evidence and rivals of a record."""
