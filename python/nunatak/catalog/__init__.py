"""Catalogs: where tables have their names."""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import datetime
from enum import Enum
from functools import cached_property
from importlib import import_module
from os import fspath
from typing import TYPE_CHECKING, Any, ClassVar, Self, Unpack

from nunatak import _native
from nunatak._definition import definition_of
from nunatak._model import own
from nunatak._native import Registration
from nunatak._options import Identifier, Path, Properties, name_of, parts_of, texts_of
from nunatak._reexports import reexport_all
from nunatak.catalog._connection import IN_MEMORY, Connection
from nunatak.exceptions import (
    AlreadyExistsError,
    NamespaceAlreadyExistsError,
    NamespaceNotEmptyError,
    NoSuchNamespaceError,
    NoSuchTableError,
    NoSuchViewError,
    NotFoundError,
    NunatakError,
    TableAlreadyExistsError,
    ValidationError,
    ViewAlreadyExistsError,
)
from nunatak.loading import LoadOptions, LoadResult, _load
from nunatak.partitioning import PartitionSpec
from nunatak.schema import _storable
from nunatak.sql import Dialect, Parameters, Refusal, Session, SqlResult
from nunatak.table import Table, Transaction
from nunatak.table.sorting import SortOrder

if TYPE_CHECKING:
    from nunatak.table.update.requests import CommitTableResponse
    from nunatak.view import View, ViewVersion

__all__ = [
    "URI",
    "WAREHOUSE_LOCATION",
    "Catalog",
    "CatalogType",
    "MetastoreCatalog",
    "PropertiesUpdateSummary",
    "Registration",
    "connect",
    "load_catalog",
]
reexport_all(__name__)

URI = "uri"
WAREHOUSE_LOCATION = "warehouse"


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
    return _of_its_class(Connection.open(name, given, memory_bytes or 0, threads or 0))


def _of_its_class(connection: Connection) -> "Catalog":
    kind = connection.kind
    module, name = ("memory", "InMemory") if kind == IN_MEMORY else (kind, kind.title())
    catalog: Catalog = object.__new__(
        getattr(import_module(f"{__name__}.{module}"), f"{name}Catalog")
    )
    catalog._attach(connection)
    return catalog


def load_catalog(name: str | None = None, **properties: Any) -> "Catalog":
    """The catalog of this name, from the properties, the environment and the configuration file."""
    return connect(name=name, properties=properties)


class CatalogType(Enum):
    """The values of the setting "type"."""

    REST = "rest"
    HIVE = "hive"
    GLUE = "glue"
    SQL = "sql"
    IN_MEMORY = "in-memory"


@dataclass(frozen=True)
class PropertiesUpdateSummary:
    """The keys that were removed, those that were set, and those not there to remove."""

    removed: list[str]
    updated: list[str]
    missing: list[str]


class _NoNamespaceError(NoSuchNamespaceError, ValidationError):
    """A name lacks the namespace that it needs."""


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

    _type: ClassVar[str | None] = None

    def __init__(self, name: str | None = None, **properties: Any) -> None:
        self._attach(
            Connection.open(name, properties | {"type": self._type or properties.get("type")})
        )

    def _attach(self, connection: Connection) -> None:
        self._connection = connection
        self._native = connection.native
        self.name = self._native.name

    def __reduce__(self) -> tuple[Any, ...]:
        return _of_its_class, (self._connection,)

    @staticmethod
    def identifier_to_tuple(identifier: Identifier) -> tuple[str, ...]:
        """A name's parts."""
        return parts_of(name_of(identifier))

    @staticmethod
    def table_name_from(identifier: Identifier) -> str:
        """A name's last part."""
        return Catalog.identifier_to_tuple(identifier)[-1]

    @staticmethod
    def namespace_from(identifier: Identifier) -> tuple[str, ...]:
        """All of a name's parts but the last."""
        return Catalog.identifier_to_tuple(identifier)[:-1]

    @staticmethod
    def namespace_to_string(identifier: Identifier) -> str:
        """A name's parts, joined by dots."""
        return ".".join(Catalog.identifier_to_tuple(identifier))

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
    def _taking_name(
        self, identifier: Identifier, if_taken: type[NunatakError] = TableAlreadyExistsError
    ) -> Iterator[None]:
        namespace = self.namespace_from(identifier)
        with (
            _meaning(AlreadyExistsError, if_taken),
            _meaning(ValidationError, _NoNamespaceError, lambda: not namespace),
            self._in_namespace(namespace),
        ):
            yield

    def create_namespace(self, namespace: Identifier, properties: Properties | None = None) -> None:
        """Raises NamespaceAlreadyExistsError if there is one."""
        with (
            _meaning(AlreadyExistsError, NamespaceAlreadyExistsError),
            _meaning(
                ValidationError, _NoNamespaceError, lambda: not "".join(namespace).strip(" .")
            ),
        ):
            self._native.create_namespace(name_of(namespace), texts_of(properties))

    def create_namespace_if_not_exists(
        self, namespace: Identifier, properties: Properties | None = None
    ) -> None:
        """One that exists keeps its properties."""
        with suppress(NamespaceAlreadyExistsError):
            self.create_namespace(namespace, properties)

    def namespace_exists(self, namespace: Identifier) -> bool:
        """Asks the catalog."""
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
        """Those right below this one, or at the top."""
        return self._list(self._native.list_namespaces, namespace)

    def list_tables(self, namespace: Identifier) -> list[tuple[str, ...]]:
        """Those right in the namespace."""
        return self._list(self._native.list_tables, namespace)

    def list_views(self, namespace: Identifier) -> list[tuple[str, ...]]:
        """Those right in the namespace."""
        return self._list(self._native.list_views, namespace)

    def load_namespace_properties(self, namespace: Identifier) -> dict[str, str]:
        """Such as its "location"."""
        with self._in_namespace(namespace):
            return self._native.namespace_properties(name_of(namespace))

    def update_namespace_properties(
        self,
        namespace: Identifier,
        removals: Iterable[str] | None = None,
        updates: Properties | None = None,
    ) -> PropertiesUpdateSummary:
        """Removes some keys, and sets others."""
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
        """Its newest version."""
        with self._on_table(identifier):
            return Table(self._native.table(name_of(identifier)), self)

    def table_exists(self, identifier: Identifier) -> bool:
        """False for a view."""
        return self._native.has_table(name_of(identifier))

    def register_table(
        self, identifier: Identifier, metadata_location: Path, overwrite: bool = False
    ) -> Table:
        """Names a *.metadata.json. `overwrite` first drops the table that has the name."""
        if overwrite and self.table_exists(identifier):
            self._native.open_path(fspath(metadata_location), False)
            self.drop_table(identifier)
        with self._taking_name(identifier):
            native = self._native.register_table(name_of(identifier), fspath(metadata_location))
        return Table(native, self)

    def commit_table(
        self, table: Table, requirements: Iterable[Any], updates: Iterable[Any]
    ) -> "CommitTableResponse":
        """Commits the REST spec's updates as they are, if the requirements hold."""
        from nunatak.table.update.requests import CommitTableResponse

        def stored(items: Iterable[Any]) -> list[Any]:
            return [i if isinstance(i, dict) else json.loads(i.model_dump_json()) for i in items]

        request = json.dumps({"requirements": stored(requirements), "updates": stored(updates)})
        newest = table.__copy__().refresh()
        with newest._opened() as transaction:
            transaction.add_request(request)
        return CommitTableResponse(newest.metadata, newest.metadata_location)

    def rename_table(self, from_identifier: Identifier, to_identifier: Identifier) -> Table:
        """It may move to another namespace. No file moves."""
        with self._taking_name(to_identifier), self._on_table(from_identifier):
            self._native.rename_table(name_of(from_identifier), name_of(to_identifier))
        return self.load_table(to_identifier)

    def drop_table(self, identifier: Identifier) -> None:
        """Deletes no file, so restore_table() can bring it back."""
        with self._on_table(identifier):
            self._native.drop_table(name_of(identifier))

    def create_view(
        self,
        identifier: Identifier,
        schema: Any,
        view_version: "ViewVersion",
        location: Path | None = None,
        properties: Properties | None = None,
    ) -> "View":
        """Stores the view as it is given. SQL's CREATE VIEW finds the schema by itself."""
        from nunatak.view import ViewVersion

        version = own(ViewVersion, view_version)
        request = {
            "name": self.table_name_from(identifier),
            "schema": _storable(schema, 3).model_dump() | {"schema-id": version.schema_id},
            "view-version": version.model_dump(),
            "properties": texts_of(properties),
            **({"location": fspath(location)} if location else {}),
        }
        with self._taking_name(identifier, ViewAlreadyExistsError):
            _native.create_view(self._native, name_of(identifier), json.dumps(request))
        return self.load_view(identifier)

    def register_view(self, identifier: Identifier, metadata_location: Path) -> "View":
        """Gives a name to a view's *.metadata.json."""
        with self._taking_name(identifier, ViewAlreadyExistsError):
            _native.register_view(self._native, name_of(identifier), fspath(metadata_location))
        return self.load_view(identifier)

    def load_view(self, identifier: Identifier) -> "View":
        """Its definition. sql() reads its rows."""
        from nunatak.view import View, ViewMetadata

        stored = _native.load_view(self._native, name_of(identifier))
        if stored is None:
            raise NoSuchViewError(f"there is no view {name_of(identifier)}")
        return View(self.identifier_to_tuple(identifier), ViewMetadata.model_validate_json(stored))

    def view_exists(self, identifier: Identifier) -> bool:
        """False for a table."""
        return _native.load_view(self._native, name_of(identifier)) is not None

    def drop_view(self, identifier: Identifier) -> None:
        """Deletes no file."""
        with _meaning(NotFoundError, NoSuchViewError):
            _native.drop_view(self._native, name_of(identifier))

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
        self, identifier: Identifier, paths: Any, **options: Unpack[LoadOptions]
    ) -> LoadResult:
        """Loads files, folders and globs, or a frame. It creates the namespace and the table."""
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

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


MetastoreCatalog = Catalog
