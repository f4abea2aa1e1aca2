"""Each driver beside its equivalents. They run in an environment of their own."""
