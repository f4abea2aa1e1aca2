"""Starts other Iceberg engines, offline and on loopback, for the tests and benchmarks."""
