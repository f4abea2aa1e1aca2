"""Branches and tags."""

from dataclasses import dataclass
from enum import StrEnum
from typing import ClassVar

from nunatak._model import Model

__all__ = ["MAIN_BRANCH", "SnapshotRef", "SnapshotRefType"]

MAIN_BRANCH = "main"


class SnapshotRefType(StrEnum):
    """A branch moves with each write to it; a tag stays."""

    BRANCH = "branch"
    TAG = "tag"


@dataclass(frozen=True)
class SnapshotRef(Model):
    """A branch or a tag, and what expiry keeps of it."""

    _keys: ClassVar = {"snapshot_ref_type": "type"}

    snapshot_id: int
    snapshot_ref_type: SnapshotRefType
    min_snapshots_to_keep: int | None = None
    max_snapshot_age_ms: int | None = None
    max_ref_age_ms: int | None = None

    def __post_init__(self) -> None:
        vars(self).update(snapshot_ref_type=SnapshotRefType(self.snapshot_ref_type))
