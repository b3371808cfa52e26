"""The data sets, experiments and benchmarks behind Flowtrust's figures: the `repro` command."""
