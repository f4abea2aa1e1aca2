"""Spark SQL with Iceberg Java."""

import datetime as dt
import uuid
from decimal import Decimal
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
from pyspark.sql.pandas.types import to_arrow_schema

from engines.java import Java
from filters import standard_literal


def spark_literal(value):
    match value:
        case dt.datetime():
            return f"{'TIMESTAMP_LTZ' if value.tzinfo else 'TIMESTAMP_NTZ'} '{value}'"
        case float():
            return f"{value}F"
        case Decimal():
            return f"{value:f}BD"
        case str() | uuid.UUID():
            return "'" + str(value).replace("\\", "\\\\").replace("'", "\\'") + "'"
    return standard_literal(value)


def _with_uuids_as_text(rows):
    for i, field in enumerate(rows.schema):
        if field.type == pa.uuid():
            texts = [value and str(value) for value in rows[i].to_pylist()]
            rows = rows.set_column(i, field.name, pa.array(texts, pa.string()))
    return rows


class Spark:
    def __init__(self, session):
        self.session = session
        self.java = Java(session)
        self._scratch = Path(session.conf.get("spark.local.dir"))

    def run(self, *statements):
        for statement in statements:
            self.session.sql(statement)

    def query(self, statement):
        return self.session.sql(statement).toArrow()

    def scan(self, table, snapshot=None):
        version = "" if snapshot is None else f"VERSION AS OF {snapshot!r}"
        return self.query(f"SELECT * FROM {table} {version}")

    def matching_ids(self, table, filters):
        conditions = [each.sql(spark_literal, "`") for each in filters]
        selects = [f"SELECT {i} n, id FROM {table} WHERE {sql}" for i, sql in enumerate(conditions)]
        found = self.session.sql(" UNION ALL ".join(selects)).collect()
        return [sorted(row.id for row in found if row.n == i) for i in range(len(filters))]

    def create(self, table, columns, partitioning=(), properties=None):
        self.java.create(table, columns, partitioning, properties)  # SQL has no uuid or fixed.

    def arrow_schema(self, table):
        return to_arrow_schema(self.session.table(table).schema)

    def view_of(self, rows):
        """SQL's name for the rows. A file spares Spark from starting Python workers."""
        path = self._scratch / f"{uuid.uuid4()}.parquet"
        pq.write_table(_with_uuids_as_text(rows), path)
        return f"parquet.`{path}`"

    def append(self, table, rows):
        self.run(f"INSERT INTO {table} SELECT * FROM {self.view_of(rows)}")
