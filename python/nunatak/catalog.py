"""Catalogs: where tables have their names."""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from os import fspath
from typing import Any, Unpack

from nunatak import _native
from nunatak._definition import definition_of
from nunatak._native import Registration
from nunatak._options import Identifier, Path, Properties, name_of, parts_of, texts_of
from nunatak.exceptions import (
    AlreadyExistsError,
    NamespaceAlreadyExistsError,
    NamespaceNotEmptyError,
    NoSuchNamespaceError,
    NoSuchTableError,
    NotFoundError,
    NunatakError,
    TableAlreadyExistsError,
    ValidationError,
)
from nunatak.loading import LoadOptions, LoadResult, _load
from nunatak.partitioning import PartitionSpec
from nunatak.sql import Dialect, Parameters, Refusal, Session, SqlResult
from nunatak.table import Table, Transaction
from nunatak.table.sorting import SortOrder

__all__ = ["Catalog", "PropertiesUpdateSummary", "Registration", "connect", "load_catalog"]


def connect(
    warehouse: Path | None = None,
    *,
    name: str | None = None,
    uri: str | None = None,
    properties: Properties | None = None,
    memory_bytes: int | None = None,
    threads: int | None = None,
) -> "Catalog":
    """A catalog, by default SQLite's in the warehouse, which is by default ./warehouse.

    `name` picks a configured catalog, and `properties` has PyIceberg's keys. Its operations share
    a budget of `memory_bytes` (1 GiB) and `threads` (one for each core). Nothing is opened or
    created until it is needed.
    """
    given = {"warehouse": warehouse and fspath(warehouse), "uri": uri, **(properties or {})}
    settings = texts_of({key: value for key, value in given.items() if value is not None})
    return Catalog(_native.Catalog.connect(name or "", settings, memory_bytes or 0, threads or 0))


def load_catalog(name: str | None = None, **properties: Any) -> "Catalog":
    """The catalog of this name, from the properties, the environment and the configuration file."""
    return connect(name=name, properties=dict(_flattened(properties)))


def _flattened(properties: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in properties.items():
        if isinstance(value, Mapping):
            yield from _flattened(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value


@dataclass(frozen=True)
class PropertiesUpdateSummary:
    """The keys that were removed, those that were set, and those not there to remove."""

    removed: list[str]
    updated: list[str]
    missing: list[str]


@contextmanager
def _meaning(
    general: type[NunatakError], special: type[NunatakError], holds: Callable[[], object] = object
) -> Iterator[None]:
    """Narrows an error, if `holds` confirms it: a missing file is not a missing table."""
    try:
        yield
    except general as error:
        if type(error) is general and holds():
            raise special(*error.args) from None
        raise


class Catalog:
    """Names are dotted, as "sales.eu.orders", or tuples. Any thread may use a catalog."""

    def __init__(self, native: _native.Catalog) -> None:
        self._native = native
        self.name = native.name

    @property
    def properties(self) -> dict[str, str]:
        """Its type, and the settings that it was opened with. Secrets are masked."""
        return self._native.properties

    def __repr__(self) -> str:
        return f"<nunatak catalog {self.name} ({self.properties.get('type')})>"

    def _in_namespace(self, namespace: Identifier) -> Any:
        def is_missing() -> bool:
            return bool(namespace) and not self.namespace_exists(namespace)

        return _meaning(NotFoundError, NoSuchNamespaceError, is_missing)

    def _on_table(self, identifier: Identifier) -> Any:
        return _meaning(NotFoundError, NoSuchTableError, lambda: not self.table_exists(identifier))

    @contextmanager
    def _taking_name(self, identifier: Identifier) -> Iterator[None]:
        namespace = parts_of(name_of(identifier))[:-1]
        with _meaning(AlreadyExistsError, TableAlreadyExistsError), self._in_namespace(namespace):
            yield

    def create_namespace(self, namespace: Identifier, properties: Properties | None = None) -> None:
        with _meaning(AlreadyExistsError, NamespaceAlreadyExistsError):
            self._native.create_namespace(name_of(namespace), texts_of(properties))

    def create_namespace_if_not_exists(
        self, namespace: Identifier, properties: Properties | None = None
    ) -> None:
        with suppress(NamespaceAlreadyExistsError):
            self.create_namespace(namespace, properties)

    def namespace_exists(self, namespace: Identifier) -> bool:
        return self._native.has_namespace(name_of(namespace))

    def drop_namespace(self, namespace: Identifier) -> None:
        """It must be empty."""
        with (
            _meaning(
                ValidationError, NamespaceNotEmptyError, lambda: self.namespace_exists(namespace)
            ),
            self._in_namespace(namespace),
        ):
            self._native.drop_namespace(name_of(namespace))

    def _list(self, names: Callable[[str], list[str]], above: Identifier) -> list[tuple[str, ...]]:
        with self._in_namespace(above):
            return [parts_of(name) for name in names(name_of(above))]

    def list_namespaces(self, namespace: Identifier = ()) -> list[tuple[str, ...]]:
        return self._list(self._native.list_namespaces, namespace)

    def list_tables(self, namespace: Identifier) -> list[tuple[str, ...]]:
        return self._list(self._native.list_tables, namespace)

    def list_views(self, namespace: Identifier) -> list[tuple[str, ...]]:
        return self._list(self._native.list_views, namespace)

    def load_namespace_properties(self, namespace: Identifier) -> dict[str, str]:
        with self._in_namespace(namespace):
            return self._native.namespace_properties(name_of(namespace))

    def update_namespace_properties(
        self,
        namespace: Identifier,
        removals: Iterable[str] | None = None,
        updates: Properties | None = None,
    ) -> PropertiesUpdateSummary:
        had = self.load_namespace_properties(namespace)
        keys, texts = sorted(removals or ()), texts_of(updates)
        self._native.update_namespace(name_of(namespace), texts, keys)
        removed = [key for key in keys if key in had]
        return PropertiesUpdateSummary(removed, list(texts), [k for k in keys if k not in had])

    def create_table_transaction(
        self,
        identifier: Identifier,
        schema: Any,
        location: Path | None = None,
        partition_spec: PartitionSpec | str = "",
        sort_order: SortOrder | str = "",
        properties: Properties | None = None,
    ) -> Transaction:
        """As create_table, but the table appears at commit, with what the transaction wrote."""
        definition = definition_of(schema, location, partition_spec, sort_order, properties)
        with self._taking_name(identifier):
            native = self._native.begin_create(name_of(identifier), definition)
        return Transaction(native, Table(native.table(), self))

    def create_table(
        self,
        identifier: Identifier,
        schema: Any,
        location: Path | None = None,
        partition_spec: PartitionSpec | str = "",
        sort_order: SortOrder | str = "",
        properties: Properties | None = None,
    ) -> Table:
        """`schema` is whatever Schema.of takes. The property "format-version" is 2 by default."""
        arguments = (identifier, schema, location, partition_spec, sort_order, properties)
        with self._taking_name(identifier):
            return self.create_table_transaction(*arguments).commit_transaction()

    def create_table_if_not_exists(
        self, identifier: Identifier, schema: Any, *arguments: Any, **options: Any
    ) -> Table:
        """Takes the arguments of create_table."""
        try:
            return self.create_table(identifier, schema, *arguments, **options)
        except TableAlreadyExistsError:
            return self.load_table(identifier)

    def load_table(self, identifier: Identifier) -> Table:
        with self._on_table(identifier):
            return Table(self._native.table(name_of(identifier)), self)

    def table_exists(self, identifier: Identifier) -> bool:
        return self._native.has_table(name_of(identifier))

    def register_table(self, identifier: Identifier, metadata_location: Path) -> Table:
        with self._taking_name(identifier):
            native = self._native.register_table(name_of(identifier), fspath(metadata_location))
        return Table(native, self)

    def rename_table(self, from_identifier: Identifier, to_identifier: Identifier) -> Table:
        with self._taking_name(to_identifier), self._on_table(from_identifier):
            self._native.rename_table(name_of(from_identifier), name_of(to_identifier))
        return self.load_table(to_identifier)

    def drop_table(self, identifier: Identifier) -> None:
        """Deletes no file, so restore_table() can bring it back."""
        with self._on_table(identifier):
            self._native.drop_table(name_of(identifier))

    def restore_table(
        self,
        identifier: Identifier,
        *,
        snapshot_id: int | None = None,
        as_of: datetime | int | None = None,
    ) -> Table:
        """As Table.restore. With no version, brings back the table last dropped under the name."""
        if snapshot_id is not None or as_of is not None:
            return self.load_table(identifier).restore(snapshot_id=snapshot_id, as_of=as_of)
        with (
            _meaning(AlreadyExistsError, TableAlreadyExistsError),
            _meaning(NotFoundError, NoSuchTableError),
        ):
            return Table(self._native.restore_table(name_of(identifier)), self)

    def purge_table(self, identifier: Identifier) -> None:
        """Drops the table, and deletes its own files. Those that were added in place stay."""
        _native.purge_table(self.load_table(identifier)._native)

    def adopt_table(self, identifier: Identifier, *, force: bool = False) -> Table:
        """Takes over a registered table: only this catalog's upkeep then deletes its files.

        If its owner has changed it since, that needs `force`, and loses those changes.
        """
        table = self.load_table(identifier)
        _native.adopt_table(table._native, force)
        return table.refresh()

    def adopt_all(self, namespace: Identifier = (), *, force: bool = False) -> list[Registration]:
        """Adopts every table, or those below the namespace. The outcome "added" means adopted."""
        return _native.adopt_all(self._native, name_of(namespace), force)

    def relocate(self) -> list[Registration]:
        """Makes a warehouse that was copied or moved by hand stand alone."""
        return _native.relocate_warehouse(self._native)

    def describe(self, namespace: Identifier = ()) -> Any:
        """What `nunatak describe --format json` says of the catalog, or of a namespace."""
        if not namespace:
            return json.loads(_native.describe_catalog(self._native))
        with self._in_namespace(namespace):
            return json.loads(_native.describe_namespace(self._native, name_of(namespace)))

    def register_all(
        self, source: "Catalog", namespace: Identifier = (), *, dry_run: bool = False
    ) -> list[Registration]:
        """Registers the source's tables and views here. They stay the source's until adopt_all().

        One failure does not stop the rest: each outcome is "added", "present" or "failed".
        """
        return _native.register_all(source._native, self._native, name_of(namespace), dry_run)

    def load(
        self, identifier: Identifier, paths: Path | Iterable[Path], **options: Unpack[LoadOptions]
    ) -> LoadResult:
        """Loads files, folders and globs, creating the namespace and the table if need be."""
        return _load(self._native, name_of(identifier), paths, options)

    @cached_property
    def _session(self) -> Session:
        return self.session()

    def session(
        self, *, dialect: Dialect | None = None, variables: Mapping[str, object] | None = None
    ) -> Session:
        """For SQL whose USE, SET and BEGIN are to stay apart from those of sql().

        `variables` are what ${name} stands for.
        """
        return Session(self, dialect, variables)

    def sql(
        self,
        text: str,
        params: Parameters = (),
        *,
        dialect: Dialect | None = None,
        **frames: Any,
    ) -> SqlResult:
        """Runs a statement, or a script, which has no parameters.

        `params` is a list for ? or $1, or a mapping for :name or $name.

        A query reads the data frames given by keyword, and those in the caller's variables whose
        names no table has. A script gives the result of its last statement. A `dialect`
        holds for this call alone.
        """
        return self._session._run(text, params, dialect, frames)

    def check_sql(
        self, text: str, *, dialect: Dialect | None = None, **frames: Any
    ) -> list[Refusal]:
        """Parses and binds each statement as if those before it had run, and changes nothing."""
        return self._session._check(text, dialect, frames)

    def close(self) -> None:
        """Rolls back any transaction that sql() began. The catalog can still be used."""
        self.__dict__.pop("_session", None)

    def __enter__(self) -> "Catalog":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
