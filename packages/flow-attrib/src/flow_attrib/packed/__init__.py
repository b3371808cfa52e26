"""Weights as 16-bit integers: a linear layer, and the kernel behind it."""
