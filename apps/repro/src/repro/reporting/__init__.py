"""Turn tables of results into Markdown and figures. No model runs here."""
