"""How much input is accepted. Each limit is checked before the work that it bounds."""

MAX_PASSAGES = 10_000  # and as many gold answers
MAX_CHARACTERS = 2_000_000  # in one field; the passages count together
MAX_NAME_CHARACTERS = 2_000  # in a passage's title or id, which is read with each of its parts
MAX_TOKENS = 131_072  # a prompt and its answer; the model's own window is usually the lower limit
MAX_ROW_BYTES = 16 << 20
MAX_JSON_BYTES = 256 << 20  # a JSON document is parsed whole; the other formats stream
MAX_DEPTH = 32  # lists and objects inside one another, in one row
