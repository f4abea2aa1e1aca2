"""A view's definitions."""

import time
from dataclasses import dataclass, field
from typing import Any

from nunatak._model import Model
from nunatak.schema import Schema

__all__ = ["SQLViewRepresentation", "ViewHistoryEntry", "ViewMetadata", "ViewVersion"]


def _read_lists(model: Model, **kinds: type[Model]) -> None:
    for name, kind in kinds.items():
        items: list[Any] = getattr(model, name)
        vars(model)[name] = [kind.model_validate(i) if isinstance(i, dict) else i for i in items]


@dataclass(frozen=True, kw_only=True)
class SQLViewRepresentation(Model):
    """A view's query, in one dialect."""

    type: str = "sql"
    sql: str
    dialect: str


@dataclass(frozen=True, kw_only=True)
class ViewVersion(Model):
    """A view's queries, and where their names are looked up."""

    version_id: int = 1
    schema_id: int
    timestamp_ms: int = field(default_factory=lambda: time.time_ns() // 1_000_000)
    summary: dict[str, str] = field(default_factory=dict)
    representations: list[SQLViewRepresentation]
    default_catalog: str | None = None
    default_namespace: tuple[str, ...]

    def __post_init__(self) -> None:
        _read_lists(self, representations=SQLViewRepresentation)
        vars(self).update(default_namespace=tuple(self.default_namespace))


@dataclass(frozen=True, kw_only=True)
class ViewHistoryEntry(Model):
    """When a version became the current one."""

    timestamp_ms: int
    version_id: int


@dataclass(frozen=True, kw_only=True)
class ViewMetadata(Model):
    """All that is stored of a view."""

    view_uuid: str
    format_version: int
    location: str
    schemas: list[Schema]
    current_version_id: int
    versions: list[ViewVersion]
    version_log: list[ViewHistoryEntry]
    properties: dict[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        _read_lists(self, schemas=Schema, versions=ViewVersion, version_log=ViewHistoryEntry)
