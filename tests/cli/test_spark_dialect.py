"""Choosing the dialect, and variables."""
