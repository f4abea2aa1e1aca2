"""Nunatak, through its command line."""

import json
import os
import subprocess
import tempfile

import pyarrow as pa
import pyarrow.parquet as pq

from filters import quoted
from parallel import at_once
from rows import ids


def _partition_term(transform, column):
    name, _, width = transform.rstrip("]").partition("[")
    column = quoted(column, '"')
    if name == "identity":
        return column
    return f"{name}({width}, {column})" if width else f"{name}({column})"


class Nunatak:
    def __init__(self, warehouse):
        self.warehouse = warehouse
        self._creation_flags = {}

    def attempt(self, *arguments):
        command = [os.environ["NUNATAK"], "--warehouse", self.warehouse, *map(str, arguments)]
        return subprocess.run(command, capture_output=True, timeout=300, check=False)

    def run(self, *arguments):
        done = self.attempt(*arguments)
        assert done.returncode == 0, f"{done.args}\n{done.stderr.decode(errors='replace')}"
        return done.stdout

    def sql(self, *statements):
        self.run("sql", ";".join(statements))

    def arrow(self, *arguments):
        table = pa.ipc.open_stream(self.run(*arguments, "--format", "arrow")).read_all()
        table.validate(full=True)
        return table

    def json(self, *arguments):
        return [json.loads(line) for line in self.run(*arguments, "--format", "json").splitlines()]

    def scan(self, table, *flags):
        return self.arrow("scan", table, *flags)

    def matching_ids(self, table, filters):
        return at_once(lambda each: ids(self.scan(table, "--where", each.sql())), filters)

    def create(self, table, columns, partitioning=(), properties=None):
        """Takes effect with the first append, as `load` does both in one commit."""
        fields = [
            quoted(column.name, '"') + " " + column.iceberg_type.replace("[", "(").replace("]", ")")
            for column in columns
        ]
        flags = ["--schema", ", ".join(["id long not null", *fields])]
        if partitioning:
            flags += ["--partition-by", ", ".join(_partition_term(*each) for each in partitioning)]
        for key, value in (properties or {}).items():
            flags += ["--property", f"{key}={value}"]
        self._creation_flags[table] = flags

    def append(self, table, rows, *flags):
        with tempfile.NamedTemporaryFile(suffix=".parquet") as file:
            pq.write_table(rows, file.name)
            self.run("load", table, file.name, *self._creation_flags.pop(table, []), *flags)
