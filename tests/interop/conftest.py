"""One warehouse for the whole run. Each engine starts when a test first asks for it."""

import itertools
import os
import re
import subprocess
from types import SimpleNamespace

import pytest

from audience import Audience
from engines.duckdb import DuckDB
from engines.library import running_library
from engines.nunatak import Nunatak
from engines.pyiceberg import PyIceberg
from engines.spark import Spark
from engines.trino import Trino
from tools.peers.duckdb import duckdb_with_iceberg
from tools.peers.hive import running_hive
from tools.peers.pyiceberg import pyiceberg_catalog
from tools.peers.spark import running_spark, session_on
from tools.peers.trino import running_trino
from tools.serving import serving

_table_numbers = itertools.count()


@pytest.fixture(scope="session")
def warehouse(tmp_path_factory):
    folder = tmp_path_factory.mktemp("warehouse")
    pyiceberg_catalog(folder).create_namespace("db")
    return folder


@pytest.fixture
def table(request):
    """The name of a table that does not exist yet."""
    return f"db.t{next(_table_numbers)}_" + re.sub(r"\W+", "_", request.node.name.lower())[5:60]


@pytest.fixture(scope="session")
def nunatak(warehouse):
    return Nunatak(warehouse)


@pytest.fixture(scope="session")
def library(warehouse):
    with running_library(warehouse) as running:
        yield running


@pytest.fixture(scope="session")
def pyiceberg(warehouse):
    return PyIceberg(pyiceberg_catalog(warehouse))


@pytest.fixture(scope="session")
def spark(warehouse):
    with running_spark(small_data=True) as session:
        yield Spark(session_on(session, warehouse))


@pytest.fixture(scope="session")
def java(spark):
    return spark.java


@pytest.fixture(scope="session")
def duckdb(pyiceberg):
    with duckdb_with_iceberg() as connection:
        # Its cache sometimes gives a file the deletion vector of another in the same Puffin file.
        connection.execute("SET enable_external_file_cache = false")
        yield DuckDB(connection, pyiceberg.catalog)


@pytest.fixture(scope="session")
def served(tmp_path_factory):
    """`nunatak serve`, on a warehouse of its own, and the token of an admin of `db`."""
    folder = tmp_path_factory.mktemp("served")
    place = ["--warehouse", folder]
    command = [os.environ["NUNATAK"], *place, "access", "add", "engine", "--role", "admin:db"]
    token = subprocess.check_output(command, text=True).strip()
    with serving(folder, *place) as running:
        yield SimpleNamespace(url=running.url, token=token)


@pytest.fixture(scope="session")
def trino(warehouse, pyiceberg, served):
    rest = {
        "iceberg.catalog.type": "rest",
        "iceberg.rest-catalog.uri": served.url,
        "iceberg.rest-catalog.security": "OAUTH2",
        "iceberg.rest-catalog.oauth2.token": served.token,
    }
    with running_trino(warehouse, {"served": rest}) as connection:
        yield Trino(connection, pyiceberg.catalog)


@pytest.fixture(scope="session")
def hive():
    """The URI of a metastore of version 2, whose client Spark ships."""
    with running_hive(2) as uri:
        yield uri


@pytest.fixture(scope="session")
def audience(spark, trino, pyiceberg, duckdb):
    readers = {"spark": spark, "trino": trino, "pyiceberg": pyiceberg, "duckdb": duckdb}
    return Audience(pyiceberg.catalog, readers)


@pytest.fixture
def peer(request, peer_name):
    """The engine that the test's `peer_name` parameter names."""
    return request.getfixturevalue(peer_name)
