"""Types cross to the native module as the spec's JSON."""

import itertools
import json
from collections.abc import Iterable
from typing import Any

from nunatak.types import IcebergType, ListType, MapType, NestedField, StructType


def children_of(kind: IcebergType) -> tuple[NestedField, ...]:
    match kind:
        case StructType():
            return kind.fields
        case ListType():
            return (kind.element_field,)
        case MapType():
            return kind.key_field, kind.value_field
    return ()


def schema_json(fields: Iterable[NestedField], *, keep_ids: bool = False) -> str:
    text = json.dumps(StructType(*fields).model_dump(), default=str)
    if keep_ids:
        return text
    ids = itertools.count(1)

    def renumbered(node: dict[str, Any]) -> dict[str, Any]:
        keys = node.keys() & {"id", "element-id", "key-id", "value-id"} if "type" in node else ()
        return node | {key: next(ids) for key in sorted(keys)}

    return json.dumps(json.loads(text, object_hook=renumbered))


def type_json(kind: IcebergType | str) -> str:
    return schema_json([NestedField(1, "column", kind)])
