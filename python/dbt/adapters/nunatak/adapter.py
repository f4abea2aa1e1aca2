"""What dbt and the macros in dbt/include/nunatak ask of a catalog."""

from typing import Any

from dbt.adapters.base import BaseRelation, available
from dbt.adapters.base.impl import ConstraintSupport
from dbt.adapters.sql import SQLAdapter
from dbt_common.clients.agate_helper import table_from_rows
from dbt_common.contracts.constraints import ConstraintType
from dbt_common.exceptions import DbtRuntimeError

from dbt.adapters.nunatak.connections import NunatakConnections
from dbt.adapters.nunatak.relations import NunatakColumn, NunatakRelation, quoted

_CATALOG_COLUMNS = [
    *(f"table_{key}" for key in ("database", "schema", "name", "type", "comment", "owner")),
    *(f"column_{key}" for key in ("name", "index", "type", "comment")),
]


class NunatakAdapter(SQLAdapter):
    """Iceberg enforces only NOT NULL, so dbt warns of a contract's other constraints."""

    ConnectionManager = NunatakConnections
    Relation = NunatakRelation
    Column = NunatakColumn
    CONSTRAINT_SUPPORT = {  # noqa: RUF012
        **dict.fromkeys(ConstraintType, ConstraintSupport.NOT_SUPPORTED),
        ConstraintType.not_null: ConstraintSupport.ENFORCED,
    }

    @classmethod
    def date_function(cls) -> str:
        """The current time, in SQL."""
        return "now()"

    @classmethod
    def is_cancelable(cls) -> bool:
        """A model that is running goes on to its end."""
        return False

    @classmethod
    def quote(cls, identifier: str) -> str:
        """A name, for SQL."""
        return quoted(identifier)

    @available
    def is_spark(self) -> bool:
        """Whether models are in Spark's dialect."""
        return bool(self.config.credentials.dialect == "spark")

    @available
    def text_literal(self, value: object) -> str:
        """A text, for SQL. A $ is escaped too, or ${name} would be taken for a variable."""
        text = str(value).lower() if isinstance(value, bool) else str(value)
        dollar, prefix = ("\\u0024", "") if self.is_spark() else ("\\x24", "E")
        escaped = text.replace("\\", "\\\\").replace("'", "\\'").replace("$", dollar)
        return f"{prefix}'{escaped}'"

    def valid_incremental_strategies(self) -> list[str]:
        """Those that have a macro."""
        return ["append", "merge", "delete+insert", "insert_overwrite", "microbatch"]

    @classmethod
    def convert_text_type(cls, agate_table: Any, col_idx: int) -> str:
        """For a seed's column."""
        return "string"

    @classmethod
    def convert_number_type(cls, agate_table: Any, col_idx: int) -> str:
        """For a seed's column."""
        numbers = agate_table.columns[col_idx].values_without_nulls()
        if any(number % 1 for number in numbers):
            return "double"
        largest = max(map(abs, numbers), default=0)
        return "int" if largest < 2**31 else "bigint" if largest < 2**63 else "decimal(38, 0)"

    convert_integer_type = convert_number_type

    @classmethod
    def convert_datetime_type(cls, agate_table: Any, col_idx: int) -> str:
        """For a seed's column."""
        times = agate_table.columns[col_idx].values_without_nulls()
        return "timestamp_ltz" if any(time.tzinfo for time in times) else "timestamp"

    @available.parse_none
    def insert_seed(self, statement: str, agate_table: Any) -> None:
        """Runs it for every row. Spark's dialect would not store text in a column of numbers."""
        connection = self.connections.get_thread_connection().handle
        with self.connections.exception_handler(statement):
            connection.execute("SET dialect = nunatak")
            try:
                connection.cursor().executemany(statement, map(tuple, agate_table.rows))
            finally:
                connection.execute("RESET dialect")

    @available.parse_none
    def check_partitioning(self, relation: BaseRelation, terms: str) -> None:
        """An overwrite of other partitions than the model means would delete rows that it keeps."""
        name = (*str(relation.schema).split("."), str(relation.identifier))
        table = self.config.credentials.catalog().load_table(name)
        trial = table.transaction()
        try:
            with trial._opened() as native:
                native.set_partitioning(terms)
            meant, stored = (
                {(f.source_id, str(f.transform)) for f in spec.fields if str(f.transform) != "void"}
                for spec in (trial.table_metadata.spec(), table.spec())
            )
        finally:
            trial.rollback()
        if meant != stored:
            raise DbtRuntimeError(
                f"{relation} is not partitioned by {terms}, so insert_overwrite would replace "
                "other rows; run with --full-refresh"
            )

    def _rows(self, query: str, *parameters: object) -> list[tuple[Any, ...]]:
        _, cursor = self.connections.add_query(query, auto_begin=False, bindings=parameters)
        with self.connections.exception_handler(query):
            return list(cursor.fetchall())

    def _listed(self, view: str, columns: str, within: BaseRelation) -> list[tuple[Any, ...]]:
        source = f"{quoted(str(within.database))}.information_schema.{view}"
        query, names = f"SELECT {columns} FROM {source} WHERE table_schema = ?", [within.schema]
        if within.identifier:
            query, names = query + " AND table_name = ?", [*names, within.identifier]
        return self._rows(query, *names)

    def list_schemas(self, database: str) -> list[str]:
        """A catalog's namespaces, at every level. dbt gives its name with or without quotes."""
        catalog = database if database.startswith("`") else quoted(database)
        query = f"SELECT schema_name FROM {catalog}.information_schema.schemata"
        return [name for (name,) in self._rows(query)]

    def check_schema_exists(self, database: str, schema: str) -> bool:
        """Whether the catalog has the namespace."""
        return schema in self.list_schemas(database)

    def list_relations_without_caching(self, schema_relation: BaseRelation) -> list[BaseRelation]:
        """A namespace's tables and views."""
        within = schema_relation.without_identifier()
        return [
            self.Relation.create(
                within.database,
                within.schema,
                name,
                "view" if kind == "VIEW" else "table",  # type: ignore[arg-type]
            )
            for name, kind in self._listed("tables", "table_name, table_type", within)
        ]

    @available.parse_list
    def get_column_schema_from_query(self, sql: str) -> list[Any]:
        """Its columns. It is not run."""
        described = self._rows(f"DESCRIBE (\n{sql}\n)")
        return [
            NunatakColumn(name, kind.lower() if "<" not in kind else kind)
            for name, kind, _ in described
        ]

    @available.parse_list
    def get_columns_in_relation(self, relation: BaseRelation) -> list[Any]:
        """None if it does not exist."""
        if relation.schema and not self._listed("tables", "table_name", relation):
            return []
        return list(self.get_column_schema_from_query(f"SELECT * FROM {relation.render()}"))

    def expand_column_types(self, goal: BaseRelation, current: BaseRelation) -> None:
        """Nothing: text has no length to widen."""

    def _get_one_catalog(self, information_schema: Any, schemas: Any, used_schemas: Any) -> Any:
        database, rows = information_schema.database, []
        for schema in self.list_schemas(database):
            if schema.lower() not in schemas:
                continue
            for one in self.list_relations_without_caching(self.Relation.create(database, schema)):
                comment = dict(self._rows(f"SHOW TBLPROPERTIES {one}")).get("comment")
                kind = "VIEW" if one.is_view else "BASE TABLE"
                wanted = "column_name, ordinal_position, data_type, column_comment"
                rows += [
                    (database, schema, one.identifier, kind, comment, None, *column)
                    for column in self._listed("columns", wanted, one)
                ]
        texts = [name for name in _CATALOG_COLUMNS if name != "column_index"]
        table = table_from_rows(rows, _CATALOG_COLUMNS, text_only_columns=texts)
        return self._catalog_filter_table(table, used_schemas)
