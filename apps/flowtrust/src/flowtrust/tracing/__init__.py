"""From an example to a prompt, and from that to an answer with its flow."""
