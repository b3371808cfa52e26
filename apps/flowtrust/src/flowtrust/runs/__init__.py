"""Many rows: stored so that work can resume, and spread over Ray."""
