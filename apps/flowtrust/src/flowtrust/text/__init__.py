"""Words, refusals, the prompts' wordings, and the alignment of spans. No model runs here."""
