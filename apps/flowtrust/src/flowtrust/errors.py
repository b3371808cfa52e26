"""The error that the commands show without a traceback."""


class FlowtrustError(ValueError):
    """A fault that the user can fix. Its message is one sentence that names the cause."""
