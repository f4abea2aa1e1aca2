"""SQLAlchemy's statements, types and names, as our SQL spells them."""

from typing import Any

from sqlalchemy import types
from sqlalchemy.exc import CompileError
from sqlalchemy.schema import (
    Column,
    Constraint,
    CreateIndex,
    DropIndex,
    PrimaryKeyConstraint,
    Table,
)
from sqlalchemy.sql import compiler


class Preparer(compiler.IdentifierPreparer):
    """Quotes every name, so that none is taken for a keyword."""

    def _requires_quotes(self, value: str) -> bool:
        return True

    def quote_schema(self, schema: str) -> str:
        """A schema is a namespace, with dots between its levels."""
        return ".".join(self.quote(level) for level in schema.split("."))


class TypeCompiler(compiler.GenericTypeCompiler):
    """Gives the Iceberg type that holds all of a type's values."""

    def _string(self, type_: Any, **_: Any) -> str:
        return "STRING"

    def _binary(self, type_: Any, **_: Any) -> str:
        return "BINARY"

    def _float(self, type_: Any, **_: Any) -> str:
        return "FLOAT" if type_.precision and type_.precision <= 24 else "DOUBLE"

    def _double(self, type_: Any, **_: Any) -> str:
        return "DOUBLE"

    def _decimal(self, type_: Any, **_: Any) -> str:
        if type_.precision is None:
            return f"DECIMAL(38, {9 if type_.scale is None else type_.scale})"
        return f"DECIMAL({type_.precision}, {type_.scale or 0})"

    def _timestamp(self, type_: Any, **_: Any) -> str:
        return "TIMESTAMPTZ" if type_.timezone else "TIMESTAMP"

    def _array(self, type_: Any, **options: Any) -> str:
        depth: int = type_.dimensions or 1
        return "ARRAY<" * depth + self.process(type_.item_type, **options) + ">" * depth

    visit_CHAR = visit_NCHAR = visit_VARCHAR = visit_NVARCHAR = _string
    visit_TEXT = visit_CLOB = visit_NCLOB = visit_JSON = _string
    visit_BLOB = visit_BINARY = visit_VARBINARY = _binary
    visit_FLOAT = _float
    visit_DOUBLE = visit_DOUBLE_PRECISION = _double
    visit_NUMERIC = visit_DECIMAL = _decimal
    visit_TIMESTAMP = visit_DATETIME = _timestamp
    visit_ARRAY = _array


class StatementCompiler(compiler.SQLCompiler):
    """Queries and changes of rows."""

    def limit_clause(self, select: Any, **options: Any) -> str:
        """OFFSET needs no LIMIT."""
        clauses = {"LIMIT": select._limit_clause, "OFFSET": select._offset_clause}
        return "".join(
            f"\n {word} {self.process(clause, **options)}"
            for word, clause in clauses.items()
            if clause is not None
        )

    def visit_empty_set_expr(self, element_types: Any, **_: Any) -> str:
        """What IN compares with, if its list is empty."""
        return f"SELECT {', '.join(['NULL'] * max(1, len(element_types)))} WHERE false"

    def for_update_clause(self, select: Any, **_: Any) -> str:
        """Refused."""
        raise CompileError("Iceberg locks no rows: a conflict is found at the commit")


class DDLCompiler(compiler.DDLCompiler):
    """Definitions. Iceberg enforces only NOT NULL, so other constraints are refused."""

    def get_column_specification(self, column: Column[Any], **options: Any) -> str:
        """With its comment."""
        text: str = super().get_column_specification(column, **options)
        return text + self._comment(column.comment)

    def visit_primary_key_constraint(self, constraint: PrimaryKeyConstraint, **_: Any) -> Any:
        """Nothing: its columns become the table's identifier fields."""
        return None

    def _refuse(self, constraint: Constraint, **_: Any) -> str:
        raise CompileError(f"Iceberg enforces no {type(constraint).__name__}")

    visit_unique_constraint = visit_foreign_key_constraint = _refuse
    visit_check_constraint = visit_column_check_constraint = _refuse

    def post_create_table(self, table: Table) -> str:
        """Takes the table's option `nunatak_partition_by`, such as "day(ts)"."""
        keys = ", ".join(self.preparer.format_column(column) for column in table.primary_key)
        terms = table.dialect_options["nunatak"]["partition_by"]
        return (
            (f" PARTITIONED BY ({terms})" if terms else "")
            + (f" IDENTIFIER FIELDS ({keys})" if keys else "")
            + self._comment(table.comment)
        )

    def visit_create_index(self, create: CreateIndex, *_: Any, **__: Any) -> str:
        """Nothing, since statistics serve in an index's place. pandas asks for one by default."""
        if create.element.unique:
            raise CompileError("Iceberg enforces no unique index")
        return ""

    def visit_drop_index(self, drop: DropIndex, **_: Any) -> str:
        """Nothing."""
        return ""

    def _comment(self, text: str | None) -> str:
        if text is None:
            return ""
        return " COMMENT " + self.sql_compiler.render_literal_value(text, types.String())
