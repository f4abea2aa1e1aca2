"""The SQL that takes a load's files into a table and its nested tables: one statement for each."""

import glob
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, TypeAlias

import pyarrow.parquet as pq
from dlt.common.schema.utils import (
    get_columns_names_with_prop,
    get_dedup_sort_tuple,
    get_first_column_name_with_prop,
)
from dlt.destinations.sql_jobs import SqlMergeFollowupJob

from nunatak._options import quoted

_Table: TypeAlias = Any  # dlt has two types for a table's schema, and its functions mix them.


def _listed(names: Sequence[str], prefix: str = "") -> str:
    return ", ".join(prefix + quoted(name) for name in names)


def _first_of_each(rows: str, key: Sequence[str], order: Sequence[str]) -> str:
    ordered = f"ORDER BY {', '.join(order)}" if order else ""
    return f"(FROM {rows} QUALIFY row_number() OVER (PARTITION BY {_listed(key)} {ordered}) = 1)"


class Chain:
    """The root table comes first. The statements name the files as `parameters` does."""

    def __init__(
        self,
        tables: Sequence[_Table],
        files: Mapping[str, Sequence[str]],
        full_name: Callable[[str], str],
    ) -> None:
        self.parameters: dict[str, str] = {}
        self._tables, self._root = tables, tables[0]
        self._files = files
        self._target = {table["name"]: full_name(table["name"]) for table in tables}
        self._loaded = {table["name"]: self._rows_in_files(table) for table in tables}

    def _rows_in_files(self, table: _Table) -> str:
        paths = self._files.get(table["name"], ())
        if not paths:
            columns = _listed(list(table["columns"]))
            return f"(SELECT {columns} FROM {self._target[table['name']]} LIMIT 0)"
        marks = [f"file{len(self.parameters) + i}" for i in range(len(paths))]
        self.parameters.update(zip(marks, map(glob.escape, paths), strict=True))
        present = {name for path in paths for name in pq.read_schema(path).names}
        absent = "".join(f", NULL AS {quoted(n)}" for n in table["columns"] if n not in present)
        return (
            f"(SELECT *{absent} FROM read_parquet([{', '.join('$' + mark for mark in marks)}], "
            "union_by_name = true, hive_partitioning = false))"
        )

    def append(self) -> Iterator[str]:
        for name, target in self._target.items():
            if name in self._files:
                yield f"INSERT INTO {target} BY NAME FROM {self._loaded[name]}"

    def replace(self) -> Iterator[str]:
        for name, target in self._target.items():
            yield f"INSERT OVERWRITE {target} BY NAME FROM {self._loaded[name]}"

    def merge(self, uses_merge_key: bool) -> Iterator[str]:
        """Deletes the rows that share a key with the load's, and inserts the load's."""
        root = self._root
        primary = get_columns_names_with_prop(root, "primary_key")
        shared = get_columns_names_with_prop(root, "merge_key") if uses_merge_key else []
        target, loaded = self._target[root["name"]], self._loaded[root["name"]]
        tests = [
            f"({_listed(key)}) IN (SELECT {_listed(key)} FROM {loaded} WHERE {self._known(key)})"
            for key in (primary, shared)
            if key
        ]
        replaced = f"(FROM {target} WHERE {' OR '.join(tests) or 'false'})"
        kept = self._kept_rows(primary)

        # These go first, since they look at the root's old rows.
        for table in self._tables[1:]:
            link = SqlMergeFollowupJob.get_root_key_col(self._tables, table, "", "")
            of_root = quoted(self._row_key(root))
            rows = (
                f"(FROM {self._loaded[table['name']]} "
                f"WHERE {quoted(link)} IN (SELECT {of_root} FROM {kept}))"
            )
            old = f"(SELECT {of_root} AS {quoted(link)} FROM {replaced})"
            yield self._swap(table, [link], old, _first_of_each(rows, [self._row_key(table)], []))
        if primary and shared:
            yield self._swap(root, primary, replaced, kept, also=shared)
        elif tests:
            yield self._swap(root, primary or shared, loaded, kept)
        else:
            yield f"INSERT INTO {target} BY NAME FROM {kept}"

    @staticmethod
    def _known(key: Sequence[str]) -> str:
        return " AND ".join(f"{quoted(name)} IS NOT NULL" for name in key)

    def _row_key(self, table: _Table) -> str:
        return SqlMergeFollowupJob.get_row_key_col(self._tables, table, "", "")

    def _kept_rows(self, primary: Sequence[str]) -> str:
        """The load's root rows, one for each key, without those that ask for a deletion."""
        root = self._root
        rows = self._loaded[root["name"]]
        if primary:
            sort = get_dedup_sort_tuple(root)
            order = [f"{quoted(sort[0])} {'DESC' if sort[1] == 'desc' else 'ASC'}"] if sort else []
            if len(self._tables) > 1:  # Every table's statement must choose the same row.
                order.append(quoted(self._row_key(root)))
            rows = _first_of_each(rows, primary, order)
        if mark := get_first_column_name_with_prop(root, "hard_delete"):
            is_flag = root["columns"][mark]["data_type"] == "bool"
            rows = f"(FROM {rows} WHERE {quoted(mark)} IS {'NOT TRUE' if is_flag else 'NULL'})"
        return rows

    def _swap(
        self,
        table: _Table,
        key: Sequence[str],
        old: str,
        new: str,
        also: Sequence[str] = (),
    ) -> str:
        """One MERGE, so one snapshot, that deletes the rows with `old`'s keys and inserts `new`.

        The source has a row for each old key, and the new rows, whose null keys match nothing.
        `also` are further columns of the key, in which null matches null.
        """
        names = {name: quoted(f"key {i}") for i, name in enumerate([*key, *also])}
        keys = ", ".join(f"{quoted(name)} AS {alias}" for name, alias in names.items())
        matches = " AND ".join(
            f"t.{quoted(name)} {'=' if name in key else 'IS NOT DISTINCT FROM'} s.{alias}"
            for name, alias in names.items()
        )
        columns = list(table["columns"])
        return (
            f"MERGE INTO {self._target[table['name']]} t USING (SELECT DISTINCT {keys} FROM {old} "
            f'UNION ALL BY NAME SELECT *, true AS "is new" FROM {new}) s ON {matches} '
            'WHEN MATCHED THEN DELETE WHEN NOT MATCHED AND s."is new" '
            f"THEN INSERT ({_listed(columns)}) VALUES ({_listed(columns, 's.')})"
        )
