"""Changes to a table's branches and tags."""

from typing import Self

from nunatak import _native
from nunatak._options import filled
from nunatak.exceptions import ValidationError
from nunatak.table.maintenance import ExpireSnapshots
from nunatak.table.update._base import _metadata_of, _Update

__all__ = ["ExpireSnapshots", "ManageSnapshots"]


class ManageSnapshots(_Update):
    """Creating a branch or a tag that exists moves it."""

    def _apply(self, transaction: _native.Transaction) -> None:
        for method, *arguments in self._steps:
            method(transaction, *arguments)

    def create_tag(
        self, snapshot_id: int, tag_name: str, max_ref_age_ms: int | None = None
    ) -> Self:
        """Names a snapshot, which expiry then keeps."""
        retention = filled(_native.Retention(), max_ref_age_ms=max_ref_age_ms)
        return self._add((_native.Transaction.set_ref, tag_name, True, snapshot_id, retention))

    def create_branch(
        self,
        snapshot_id: int,
        branch_name: str,
        max_ref_age_ms: int | None = None,
        max_snapshot_age_ms: int | None = None,
        min_snapshots_to_keep: int | None = None,
    ) -> Self:
        """Begins a line of snapshots that writes can go to."""
        retention = filled(
            _native.Retention(),
            max_ref_age_ms=max_ref_age_ms,
            max_snapshot_age_ms=max_snapshot_age_ms,
            min_snapshots_to_keep=min_snapshots_to_keep,
        )
        return self._add((_native.Transaction.set_ref, branch_name, False, snapshot_id, retention))

    def remove_tag(self, tag_name: str) -> Self:
        """Its snapshot stays until it expires."""
        return self._add((_native.Transaction.drop_tag, tag_name))

    def remove_branch(self, branch_name: str) -> Self:
        """Its snapshots stay until they expire."""
        return self._add((_native.Transaction.drop_branch, branch_name))

    def set_current_snapshot(
        self, snapshot_id: int | None = None, ref_name: str | None = None
    ) -> Self:
        """Moves main to any snapshot, whether or not it is an ancestor."""
        if (snapshot_id is None) == (ref_name is None):
            raise ValidationError("give either snapshot_id or ref_name")

        def move(transaction: _native.Transaction) -> None:
            target = snapshot_id
            if target is None:
                target = _metadata_of(transaction)._ref(str(ref_name)).snapshot_id
            transaction.set_ref("main", False, target, _native.Retention())

        return self._add((move,))

    def rollback_to_snapshot(self, snapshot_id: int) -> Self:
        """Moves main back to one of its ancestors."""
        return self._add((_native.Transaction.rollback_to_snapshot, snapshot_id))

    def rollback_to_timestamp(self, timestamp_ms: int) -> Self:
        """To the newest ancestor of main from before that time."""
        return self._add((_native.Transaction.rollback_to_time, timestamp_ms - 1))

    def fast_forward(self, branch: str, to: str) -> Self:
        """Moves `branch` ahead to the ref `to`, which must descend from it."""
        return self._add((_native.Transaction.fast_forward, branch, to))

    def cherry_pick(self, snapshot_id: int) -> Self:
        """Repeats a snapshot's change on main."""
        return self._add((_native.Transaction.cherry_pick, snapshot_id))

    def publish_branch(self, branch: str) -> Self:
        """Repeats on main all that the branch has changed, and moves the branch there."""
        return self._add((_native.Transaction.publish_branch, branch))
