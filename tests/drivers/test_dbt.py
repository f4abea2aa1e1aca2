"""The project in examples/dbt."""

import json
import shutil
from datetime import date
from pathlib import Path

import pytest
from dbt.cli.main import dbtRunner

from tools.checkout import ROOT

SEED = Path("seeds/trips.csv")


@pytest.fixture
def dbt(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples" / "dbt", tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)

    def run(command):
        """Gives the messages of what failed."""
        arguments = [*command.split(), "--project-dir", ".", "--profiles-dir", "."]
        done = dbtRunner().invoke(arguments)
        if done.exception:
            raise done.exception
        return [] if done.success else [r.message for r in done.result if r.status == "error"]

    return run


@pytest.mark.parametrize("dialect", ["nunatak", "spark"])
def test_two_builds(dbt, dialect, lake, stored, versions, monkeypatch):
    monkeypatch.setenv("DIALECT", dialect)
    assert dbt("build") == []
    SEED.write_text("id,city,day,fare,tip\n2,Oslo,2024-03-02,30,1\n4,'; --,2024-04-01,0.1,\n")
    assert dbt("seed --full-refresh") == dbt("build --exclude-resource-type seed") == []

    assert stored("city.latest", "id, fare, tip") == [
        (1, 12.5, None),
        (2, 30, 1),
        (3, 8, None),
        (4, 0.1, None),
    ]
    assert stored("city.arrivals", "id") == [(1,), (2,), (3,), (4,)]
    days = [date(2024, 3, 1), date(2024, 3, 2), date(2024, 4, 1)]
    assert stored("city.daily") == [(day, 1) for day in days]
    assert stored("city.revenue") == [("'; --", 0.1), ("Oslo", 42.5), ("Rome", 8)]
    assert stored("city.costly") == [(2,)]
    assert stored("city.fare_history", "id, fare, dbt_valid_to IS NULL") == [
        (1, 12.5, False),
        (2, 20.1, False),
        (2, 30, True),
        (3, 8, False),
        (4, 0.1, True),
    ]
    for name in ("trips", "latest", "arrivals", "daily", "revenue", "fare_history"):
        assert versions(f"city.{name}") == (2, 2)
    assert len(lake.list_tables("city")) == 6
    assert [str(f.transform) for f in lake.load_table("city.arrivals").spec().fields] == ["month"]
    revenue = lake.load_table("city.revenue")
    assert revenue.properties["write.parquet.compression-codec"] == "snappy"
    assert revenue.properties["comment"] == "Each city's fares, in ${currency}"
    assert revenue.schema().fields[0].required


def test_a_model_that_fails_changes_nothing(dbt, stored):
    Path("models/revenue.sql").write_text(
        "{{ config(materialized='table', post_hook=var('hook', 'select 1')) }}"
        "select {{ var('city', 'city') }} as city, fare as total "
        "from {{ ref('trips') }} where id = 1"
    )
    assert dbt("build -s +revenue") == []
    (message,) = dbt("""run -s revenue --vars {"city":"null::string"}""")
    assert "city" in message
    (message,) = dbt("""run -s revenue --vars {"city":"upper(city)","hook":"from(select(1/0))"}""")
    assert "zero" in message
    assert stored("city.revenue") == [("Oslo", 12.5)]


def test_an_overwrite_by_other_partitions_is_refused(dbt, stored):
    def run(term, day):
        Path("models/days.sql").write_text(
            "{{ config(materialized='incremental', incremental_strategy='insert_overwrite', "
            f"partition_by='{term}') }}}} select date '2024-03-0{day}' as d"
        )
        return dbt("run -s days")

    assert run("month(d)", 1) == run("months(d)", 2) == []
    (message,) = run("day(d)", 3)
    assert "--full-refresh" in message
    assert stored("city.days") == [(date(2024, 3, 2),)]


@pytest.mark.full_size
def test_docs_grants_and_secrets(dbt, capsys):
    keys = "{s3.access-key-id: test, s3.secret-access-key: hush-hush}"
    profile = Path("profiles.yml")
    profile.write_text(
        profile.read_text().replace("schema: city", "schema: city.eu")
        + f"      properties: {keys}\n"
    )
    assert dbt("build") == dbt("docs generate") == dbt("debug --connection") == []
    described = json.loads(Path("target/catalog.json").read_text())["nodes"]
    assert described["model.city.revenue"]["metadata"]["schema"] == "city.eu"
    assert described["model.city.revenue"]["columns"]["city"]["comment"] == "Where the trip began"
    assert described["model.city.costly"]["columns"]["id"]["comment"] == "The trip"
    assert "hush-hush" not in capsys.readouterr().out + Path("logs/dbt.log").read_text()

    Path("models/costly.sql").write_text("{{ config(grants={'select': ['ann']}) }} select 1 as id")
    (message,) = dbt("run -s costly")
    assert "has no grants" in message
