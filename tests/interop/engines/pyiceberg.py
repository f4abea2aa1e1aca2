"""PyIceberg."""

from pyiceberg import expressions

from engines.iceberg_schema import schema_of, spec_of
from rows import ids

_PREDICATES = {
    "=": expressions.EqualTo,
    "<": expressions.LessThan,
    ">=": expressions.GreaterThanOrEqual,
    "starts with": expressions.StartsWith,
}


def _expression(condition):
    if condition.operation == "is null":
        return expressions.IsNull(condition.column)
    return _PREDICATES[condition.operation](condition.column, condition.value)


class PyIceberg:
    def __init__(self, catalog):
        self.catalog = catalog

    def scan(self, table, at=None):
        loaded = self.catalog.load_table(table)
        scan = loaded.scan().use_ref(at) if isinstance(at, str) else loaded.scan(snapshot_id=at)
        return scan.to_arrow()

    def matching_ids(self, table, filters):
        loaded = self.catalog.load_table(table)
        return [ids(loaded.scan(_expression(each), ("id",)).to_arrow()) for each in filters]

    def create(self, table, columns, partitioning=(), properties=None):
        schema = schema_of(columns)
        spec = spec_of(schema, partitioning)
        self.catalog.create_table(table, schema, partition_spec=spec, properties=properties or {})

    def append(self, table, rows):
        self.catalog.load_table(table).append(rows)
