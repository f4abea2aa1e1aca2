"""A REST catalog holds no view and no rename in a transaction."""

import shutil

import dlt
import pytest
import sqlalchemy
from dbt.cli.main import dbtRunner

import nunatak.dlt
from nunatak import dbapi
from tools.checkout import ROOT
from tools.serving import serving


@pytest.fixture
def uri(lake, warehouse, tmp_path):
    with serving(tmp_path, "--warehouse", warehouse) as server:
        yield server.url


def test_views_and_renames_take_effect_at_once(uri, lake):
    with dbapi.connect(uri=uri) as connection:
        connection.execute("CREATE VIEW db.v AS SELECT 1 AS a")
        connection.execute("ALTER VIEW db.v RENAME TO w")
        assert lake.list_views("db") == [("db", "w")]
        connection.execute("CREATE TABLE db.t AS FROM db.w")
        with pytest.raises(dbapi.NotSupportedError, match="only in a SQL catalog"):
            connection.execute("CREATE VIEW db.x AS SELECT 1 AS a")
    assert lake.list_tables("db") == [("db", "t")]


def test_urls_of_sqlalchemy(uri, tmp_path, monkeypatch):
    (tmp_path / "config.yaml").write_text(f"catalog:\n  prod:\n    uri: {uri}\n")
    monkeypatch.setenv("NUNATAK_CONFIG", str(tmp_path / "config.yaml"))
    for url in (f"nunatak://?uri={uri}", "nunatak://?name=prod"):
        assert sqlalchemy.inspect(sqlalchemy.create_engine(url)).get_schema_names() == ["db"]


@pytest.mark.full_size
def test_dlt(uri, tmp_path, stored):
    pipeline = dlt.pipeline(
        "p", tmp_path / "work", destination=nunatak.dlt.destination(uri=uri), dataset_name="db"
    )
    for stops in ([1, 2], [3]):
        rows = [{"id": 1, "stops": stops}]
        pipeline.run(rows, table_name="t", write_disposition="merge", primary_key="id")
    assert (stored("db.t", "id"), stored("db.t__stops", "value")) == ([(1,)], [(3,)])


@pytest.mark.full_size
def test_dbt(uri, tmp_path, stored, monkeypatch):
    monkeypatch.chdir(shutil.copytree(ROOT / "examples" / "dbt", tmp_path / "project"))
    profile = tmp_path / "project" / "profiles.yml"
    profile.write_text(profile.read_text().replace("warehouse: lake", f"uri: {uri}"))
    for _ in range(2):
        assert dbtRunner().invoke(["build", "--project-dir", ".", "--profiles-dir", "."]).success
    assert stored("city.revenue") == [("Oslo", 32.6), ("Rome", 8)]
    assert stored("city.costly") == [(2,)]
