"""What a caller asks of a new table, as the native module takes it."""

from os import fspath
from typing import Any

from nunatak import _native
from nunatak._model import own
from nunatak._options import Path, Properties, filled, texts_of
from nunatak._type_json import schema_json
from nunatak.exceptions import ValidationError
from nunatak.partitioning import PartitionSpec
from nunatak.schema import _has_own_ids, _storable
from nunatak.table.sorting import SortOrder


def definition_of(
    source: Any,
    location: Path | None,
    spec: PartitionSpec | str,
    order: SortOrder | str,
    properties: Properties | None,
) -> _native.TableDefinition:
    texts = texts_of(properties)
    schema = _storable(source, _native.version_of_new_table(texts))
    if not isinstance(spec, str):
        spec = own(PartitionSpec, spec, 'a PartitionSpec, or text such as "day(ts)"')
    if not isinstance(order, str):
        order = own(SortOrder, order, 'a SortOrder, or text such as "city, ts DESC"')
    uses_ids = any(getattr(layout, "fields", ()) for layout in (spec, order))
    if uses_ids and not _has_own_ids(source):
        raise ValidationError(
            "a source_id needs a Schema, which has the ids; "
            'otherwise give the partitioning and the order as text, such as "day(ts)"'
        )
    if isinstance(spec, PartitionSpec):
        spec = ", ".join(field._term(schema) for field in spec.fields)
    if isinstance(order, SortOrder):
        order = ", ".join(field._term(schema) for field in order.fields)
    return filled(
        _native.TableDefinition(),
        schema=schema_json(schema.fields),
        partition_by=spec,
        sort_by=order,
        identifier_fields=sorted(schema.identifier_field_names()),
        location=location and fspath(location),
        properties=texts,
    )
