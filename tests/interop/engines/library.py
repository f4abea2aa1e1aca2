"""Nunatak's C++ library, through driver/driver.cc, which lists the commands."""

import json
import os
import subprocess
import tempfile
from contextlib import contextmanager
from functools import partial

import pyarrow as pa


class RefusedError(Exception):
    pass


class ConflictError(Exception):
    pass


class Transaction:
    """Each method call is one command. Those that write give the rows added and deleted."""

    def __init__(self, process):
        self._process = process

    def __getattr__(self, verb):
        return partial(self._send, verb)

    def _send(self, verb, rows=None, **arguments):
        with tempfile.NamedTemporaryFile() as file:
            if rows is not None:
                with pa.ipc.new_stream(file.name, rows.schema) as writer:
                    writer.write(rows)
                arguments["rows"] = file.name
            print(json.dumps({"do": verb, **arguments}), file=self._process.stdin, flush=True)
            outcome, _, details = self._process.stdout.readline().rstrip().partition(" ")
        assert outcome, f"the driver died in {verb} {arguments}"
        if outcome != "ok":
            raise {"conflict": ConflictError, "error": RefusedError}[outcome](details)
        return tuple(map(int, details.split()))


class Library:
    """Holds one transaction at a time. Leaving its `with` block commits it."""

    def __init__(self, process):
        self._transaction = Transaction(process)

    @contextmanager
    def _committing(self, verb, **arguments):
        getattr(self._transaction, verb)(**arguments)
        try:
            yield self._transaction
            self._transaction.commit()
        finally:
            self._transaction.abandon()

    def sql(self, text):
        with tempfile.NamedTemporaryFile() as file:
            self._transaction.sql(text=text, into=file.name)
            rows = file.read()
        return pa.ipc.open_stream(rows).read_all() if rows else None

    def begin(self, table):
        return self._committing("begin", table=table)

    def create(self, table, schema, **definition):
        return self._committing("begin_create", table=table, schema=schema, **definition)

    def create_or_replace(self, table, schema, **definition):
        return self._committing("begin_create_or_replace", table=table, schema=schema, **definition)


@contextmanager
def running_library(warehouse):
    command = [os.environ["NUNATAK_DRIVER"], warehouse]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as run:
        yield Library(run)
