"""dlt's types and Iceberg's, by their names in SQL."""

from typing import Any

from dlt.common.schema.typing import TColumnSchema, TColumnType
from dlt.destinations.type_mapping import TypeMapperImpl


class TypeMapper(TypeMapperImpl):
    sct_to_unbound_dbt = {  # noqa: RUF012
        "text": "STRING",
        "json": "STRING",
        "double": "DOUBLE",
        "bool": "BOOLEAN",
        "bigint": "BIGINT",
        "binary": "BINARY",
        "date": "DATE",
        "time": "TIME",
    }
    sct_to_dbt = {"decimal": "DECIMAL(%i, %i)", "wei": "DECIMAL(%i, %i)"}  # noqa: RUF012
    dbt_to_sct = {  # noqa: RUF012
        **{name: kind for kind, name in reversed(sct_to_unbound_dbt.items())},
        "INT": "bigint",
        "FLOAT": "double",
        "DECIMAL": "decimal",
        "TIMESTAMP": "timestamp",
        "TIMESTAMPTZ": "timestamp",
    }

    def to_db_datetime_type(self, column: TColumnSchema, table: Any = None) -> str:
        return "TIMESTAMP" if column.get("timezone") is False else "TIMESTAMPTZ"

    def from_destination_type(
        self, db_type: str, precision: int | None, scale: int | None
    ) -> TColumnType:
        return super().from_destination_type(db_type.partition("(")[0], precision, scale)
