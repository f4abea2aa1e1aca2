"""One module for each workload, with one trial for each engine."""
