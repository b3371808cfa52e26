"""From a trace to features, evidence and rivals, and the record that holds them."""
