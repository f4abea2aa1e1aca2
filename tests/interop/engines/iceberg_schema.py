"""The schema and partition spec of a sample table, for peers that take them as objects."""

from pyiceberg.catalog import Catalog
from pyiceberg.partitioning import PartitionField, PartitionSpec
from pyiceberg.schema import assign_fresh_schema_ids
from pyiceberg.transforms import parse_transform

from samples import sample_rows


def schema_of(columns):
    arrow_schema = sample_rows(columns).schema
    schema = Catalog._convert_schema_if_needed(arrow_schema, format_version=3)
    return assign_fresh_schema_ids(schema)


def _field_name(transform, column):
    suffix = transform.partition("[")[0].replace("truncate", "trunc")
    return column if transform == "identity" else f"{column}_{suffix}"


def spec_of(schema, partitioning):
    fields = [
        PartitionField(
            source_id=schema.find_field(column).field_id,
            field_id=field_id,
            transform=parse_transform(transform),
            name=_field_name(transform, column),
        )
        for field_id, (transform, column) in enumerate(partitioning, start=1000)
    ]
    return PartitionSpec(*fields)
