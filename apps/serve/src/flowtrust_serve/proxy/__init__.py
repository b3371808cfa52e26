"""The proxy: replies pass from the upstream to the caller, and are checked on their way."""
