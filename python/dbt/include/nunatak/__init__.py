"""The macros of the dbt adapter."""
