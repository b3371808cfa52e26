"""Work that goes on over time: many rows, resumed or on Ray, and an answer as it is written."""
