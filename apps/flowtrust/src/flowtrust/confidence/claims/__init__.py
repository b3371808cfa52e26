"""The sentence checker: from the signals of a supplied answer to a verdict on each sentence."""
