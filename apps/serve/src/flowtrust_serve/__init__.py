"""Flowtrust over HTTP. Its interface is the `flowtrust-serve` command and the routes."""
