"""The changes that must be reported, worked out from the rows of consecutive snapshots."""

from collections import Counter

from rows import row_counts

CHANGE_COLUMNS = ["_change_type", "_change_ordinal", "_commit_snapshot_id"]


def expected_changes(before, after, ordinal, snapshot_id, key=None):
    """Counts rows, each followed by the change columns. `before` is None for the first snapshot."""
    old = Counter() if before is None else row_counts(before)
    new = row_counts(after)
    deleted, inserted = old - new, new - old
    updated = set()
    key_index = after.column_names.index(key) if key else 0
    if key:
        updated = {row[key_index] for row in deleted} & {row[key_index] for row in inserted}

    def labelled(rows, plain, paired):
        for row in rows.elements():
            yield (*row, paired if row[key_index] in updated else plain, ordinal, snapshot_id)

    return Counter(
        [
            *labelled(deleted, "DELETE", "UPDATE_BEFORE"),
            *labelled(inserted, "INSERT", "UPDATE_AFTER"),
        ]
    )
