"""All that `repro` sees of the pipeline, in five seams. import-linter says who may use which.

Unlike `flowtrust.__all__`, these may change between releases.
"""
