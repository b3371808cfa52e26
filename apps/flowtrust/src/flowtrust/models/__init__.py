"""Loading the generator, the reranker and the entailment model."""
