"""One small driver for each engine, all on the same warehouse.

Every reader has `scan(table)`, which gives an Arrow table, and `matching_ids(table, filters)`,
which gives the sorted ids that each filter selects. A peer's `scan` also takes a snapshot id or
the name of a ref. Every writer has `append(table, rows)` and `create(table, columns, partitioning,
properties)`, where a partition field is a pair such as ("bucket[16]", "id").
"""
