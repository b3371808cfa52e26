"""The Gradio page. Its public interface is the `demo` command."""

import os

# Set before anything here imports Gradio, which would otherwise send usage analytics.
os.environ["GRADIO_ANALYTICS_ENABLED"] = "False"

__all__: list[str] = []
