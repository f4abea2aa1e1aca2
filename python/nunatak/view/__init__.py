"""Views. Catalog.sql() reads them."""

from dataclasses import dataclass
from uuid import UUID

from nunatak.exceptions import NotFoundError
from nunatak.schema import Schema
from nunatak.view.metadata import SQLViewRepresentation, ViewHistoryEntry, ViewMetadata, ViewVersion

__all__ = ["SQLViewRepresentation", "View", "ViewHistoryEntry", "ViewMetadata", "ViewVersion"]


@dataclass(frozen=True)
class View:
    """A view, as it was when it was loaded."""

    _identifier: tuple[str, ...]
    metadata: ViewMetadata

    def name(self) -> tuple[str, ...]:
        """Its namespace's parts, and then its own name."""
        return self._identifier

    def schema(self) -> Schema:
        """That of the current version."""
        return self.schemas()[self.current_version().schema_id]

    def schemas(self) -> dict[int, Schema]:
        """By id."""
        return {schema.schema_id: schema for schema in self.metadata.schemas}

    def current_version(self) -> ViewVersion:
        """The one that queries read."""
        return self.version(self.metadata.current_version_id)

    @property
    def versions(self) -> list[ViewVersion]:
        """Those that are kept."""
        return self.metadata.versions

    def version(self, version_id: int) -> ViewVersion:
        """The one with this id."""
        for version in self.versions:
            if version.version_id == version_id:
                return version
        raise NotFoundError(f"the view has no version {version_id}")

    def history(self) -> list[ViewHistoryEntry]:
        """When each version became the current one."""
        return self.metadata.version_log

    @property
    def properties(self) -> dict[str, str]:
        """Such as its comment."""
        return self.metadata.properties

    def location(self) -> str:
        """The folder of its metadata."""
        return self.metadata.location

    def uuid(self) -> UUID:
        """It stays the same when the view is renamed or replaced."""
        return UUID(self.metadata.view_uuid)

    def sql_for(self, dialect: str) -> SQLViewRepresentation:
        """Its query in this dialect, such as "spark"."""
        forms = {form.dialect.lower(): form for form in self.current_version().representations}
        if dialect.lower() not in forms:
            raise NotFoundError(f"the view has no dialect {dialect!r}, only {', '.join(forms)}")
        return forms[dialect.lower()]
