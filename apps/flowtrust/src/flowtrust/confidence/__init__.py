"""From a record to a verdict, and the fitting of calibrators. Nothing here needs torch."""
