"""From tables of results to Markdown and figures. No model runs here."""
