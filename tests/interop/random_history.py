"""Has Spark put a table through a random life."""

import itertools
import random

import pyarrow as pa

from engines.spark import spark_literal
from random_values import RandomFilter, leaves, random_literal, random_rows

# Fields named `id` and `anchor` are never dropped, so that rows keep a key and no struct is empty.
_COLUMNS = """
    id bigint NOT NULL, n int, f float, d decimal(6, 2), s string, dt date, ts timestamp,
    st struct<anchor: int, x: string, deep: struct<anchor: float, y: int>>,
    ls array<struct<anchor: string, z: int>>, mp map<string, struct<anchor: int, w: float>>
"""
_NEW_TYPES = ["int", "float", "boolean", "string", "date", "timestamp_ntz", "decimal(6, 2)"]
_NEW_TYPES += ["struct<anchor: int, v: string>", "array<int>"]
_WIDER = {pa.int32(): "bigint", pa.float32(): "double", pa.decimal128(6, 2): "decimal(20, 2)"}


def _struct_members(fields, parent=()):
    """The path and type of every field of a struct, at any depth."""
    for field in fields:
        path, kind = (*parent, field.name), field.type
        yield path, kind
        if pa.types.is_map(kind):
            path, kind = (*path, "value"), kind.item_type
        elif pa.types.is_list(kind):
            path, kind = (*path, "element"), kind.value_type
        if pa.types.is_struct(kind):
            yield from _struct_members(kind, path)


def _partition_terms(column, kind):
    if pa.types.is_timestamp(kind):
        return [f"{unit}({column})" for unit in ("years", "months", "days", "hours")]
    if pa.types.is_date(kind):
        return [column, f"years({column})", f"months({column})", f"bucket(3, {column})"]
    if pa.types.is_floating(kind) or pa.types.is_boolean(kind):
        return [column]
    return [column, f"bucket(3, {column})", f"truncate(4, {column})"]


class RandomHistory:
    def __init__(self, spark, table, seed):
        self.table = table
        self.seed = seed
        self.statements = []
        self._spark = spark
        self._rng = random.Random(seed)
        self._numbers = itertools.count()
        self._row_ids = itertools.count()
        self._branches = []
        self._partitioning = []
        self._partition_sources = set()
        self._dropped_names = []

    def write(self, steps):
        self._run(
            f"CREATE TABLE {self.table} ({_COLUMNS}) "
            f"TBLPROPERTIES ('format-version' = '{2 + self.seed % 2}')"
        )
        changes = [self._insert, self._insert, self._delete, self._delete, self._update]
        changes += [self._merge, self._compact, self._add_ref]
        changes += [self._add_column, self._drop_column, self._rename_column, self._widen_column]
        changes += [self._add_partition_field, self._add_partition_field]
        changes += [self._drop_partition_field, self._move_column, self._rare_change]
        self._insert()
        # Dealing from a deck, unlike rolling dice, gives even a short history every kind of step.
        deck = changes * (steps // len(changes) + 1)
        self._rng.shuffle(deck)
        for change in deck[:steps]:
            change()
        self._insert()
        return self

    def _run(self, statement):
        self.statements.append(statement)
        self._spark.run(statement)

    def _alter(self, change):
        self._run(f"ALTER TABLE {self.table} {change}")

    def _call(self, procedure, *arguments):
        listed = ", ".join([f"table => '{self.table}'", *arguments])
        self._run(f"CALL default.system.{procedure}({listed})")

    def _name(self, prefix):
        return f"{prefix}{next(self._numbers)}"

    def _schema(self):
        return self._spark.arrow_schema(self.table)

    def _target(self):
        """Picks how the next write is stored, and returns the table or one of its branches."""
        mode = self._rng.choice(["copy-on-write", "merge-on-read", "merge-on-read"])
        properties = {
            f"write.{operation}.mode": mode for operation in ("delete", "update", "merge")
        }
        properties["write.format.default"] = self._rng.choice(["parquet", "orc", "avro"])
        properties["write.delete.granularity"] = self._rng.choice(["file", "partition"])
        listed = ", ".join(f"'{key}' = '{value}'" for key, value in properties.items())
        self._alter(f"SET TBLPROPERTIES ({listed})")
        if self._branches and self._rng.random() < 0.3:
            return f"{self.table}.branch_{self._rng.choice(self._branches)}"
        return self.table

    def _some_rows(self):
        share = f"id % {self._rng.randint(3, 6)} = {self._rng.randrange(3)}"
        return f"{share} OR ({RandomFilter(self._rng, self._schema(), 0).sql(spark_literal)})"

    def _new_rows(self, earlier_ids=()):
        row_ids = [*earlier_ids, *itertools.islice(self._row_ids, self._rng.randint(6, 16))]
        return self._spark.view_of(random_rows(self._rng, self._schema(), row_ids))

    def _insert(self):
        self._run(f"INSERT INTO {self._target()} SELECT * FROM {self._new_rows()}")

    def _delete(self):
        self._run(f"DELETE FROM {self._target()} WHERE id % 2 = 0 AND ({self._some_rows()})")

    def _update(self):
        path, kind = self._rng.choice(
            [leaf for leaf in leaves(self._schema()) if leaf[0] != ("id",)]
        )
        assignment = f"{'.'.join(path)} = {spark_literal(random_literal(self._rng, kind))}"
        self._run(f"UPDATE {self._target()} SET {assignment} WHERE {self._some_rows()}")

    def _merge(self):
        source = self._new_rows(self._rng.sample(range(next(self._row_ids)), 4))
        self._run(
            f"MERGE INTO {self._target()} t USING {source} s ON t.id = s.id "
            "WHEN MATCHED AND s.id % 3 = 0 THEN DELETE "
            "WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *"
        )

    def _compact(self):
        everything = "options => map('rewrite-all', 'true')"
        self._call(
            self._rng.choice(["rewrite_data_files", "rewrite_position_delete_files"]), everything
        )

    def _add_ref(self):
        self._branches.append(self._name("b"))
        self._alter(f"CREATE BRANCH {self._branches[-1]}")
        self._alter(f"CREATE TAG {self._name('t')}")

    def _rare_change(self):
        match self._rng.choice(["upgrade", "manifests", "overwrite", "rollback"]):
            case "upgrade":
                self._alter("SET TBLPROPERTIES ('format-version' = '3')")
            case "manifests":
                self._call("rewrite_manifests")
            case "overwrite":
                self._run(f"INSERT OVERWRITE {self._target()} SELECT * FROM {self._new_rows()}")
            case "rollback":
                parent = self._spark.java.table(self.table).api.currentSnapshot().parentId()
                if parent is not None:
                    self._call("rollback_to_snapshot", f"snapshot_id => {parent}")

    def _changeable_field(self):
        # Java cannot plan a table once a column that it was partitioned by is gone or renamed.
        fixed = {"id", "anchor", *self._partition_sources}
        members = _struct_members(self._schema())
        return self._rng.choice([path for path, _ in members if path[-1] not in fixed])

    def _add_column(self):
        members = _struct_members(self._schema())
        parent = self._rng.choice(sorted({path[:-1] for path, _ in members}))
        # A name used before must not bring back the values that it had.
        name = self._dropped_names.pop() if self._dropped_names else self._name("c")
        self._alter(f"ADD COLUMN {'.'.join([*parent, name])} {self._rng.choice(_NEW_TYPES)}")

    def _drop_column(self):
        path = self._changeable_field()
        if len(path) == 1:
            self._dropped_names.append(path[0])
        self._alter(f"DROP COLUMN {'.'.join(path)}")

    def _rename_column(self):
        self._alter(f"RENAME COLUMN {'.'.join(self._changeable_field())} TO {self._name('c')}")

    def _move_column(self):
        self._alter(f"ALTER COLUMN {'.'.join(self._changeable_field())} FIRST")

    def _widen_column(self):
        narrow = [each for each in _struct_members(self._schema()) if each[1] in _WIDER]
        for path, kind in self._rng.sample(narrow, min(2, len(narrow))):
            self._alter(f"ALTER COLUMN {'.'.join(path)} TYPE {_WIDER[kind]}")

    def _add_partition_field(self):
        unused = [
            (field.name, field.type)
            for field in self._schema()
            if not pa.types.is_nested(field.type) and field.name not in self._partition_sources
        ]
        if unused:
            column, kind = self._rng.choice(unused)
            term = self._rng.choice(_partition_terms(column, kind))
            self._partition_sources.add(column)
            self._partitioning.append(term)
            self._alter(f"ADD PARTITION FIELD {term}")

    def _drop_partition_field(self):
        if self._partitioning:
            self._alter(f"DROP PARTITION FIELD {self._partitioning.pop(0)}")
