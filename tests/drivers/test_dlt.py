import random
import shutil
from datetime import UTC, date, datetime, time
from decimal import Decimal

import dlt
import pyarrow as pa
import pytest
from dlt.pipeline.exceptions import PipelineStepFailed

import nunatak.dlt


@pytest.fixture
def attach(tmp_path, warehouse, lake):
    def pipeline(destination=None, folder="pipe[lines]=*"):
        return dlt.pipeline(
            "p",
            destination=destination or nunatak.dlt.destination(warehouse),
            dataset_name="db",
            pipelines_dir=tmp_path / folder,
        )

    return pipeline


@pytest.fixture
def pipeline(attach):
    return attach()


def test_a_pipeline(pipeline, lake, stored, versions, monkeypatch):
    monkeypatch.setenv("DATA_WRITER__FILE_MAX_ITEMS", "2")
    monkeypatch.setenv("DATA_WRITER__BUFFER_MAX_ITEMS", "2")

    def load(rows, **options):
        tables = {"added": "append", "replaced": "replace", "merged": "merge"}
        pipeline.run(
            [
                dlt.resource(rows, name=name, write_disposition=how, primary_key="id", **options)
                for name, how in tables.items()
            ]
        )

    first = [{"id": i, "city": "Oslo", "stops": [i, 9]} for i in range(5)]
    load(first, columns={"city": {"partition": True}, "id": {"sort": True}})
    load([{"id": i, "city": "Rome", "tip": 0.5} for i in range(4, 7)])

    old, new = [(i, "Oslo", None) for i in range(5)], [(i, "Rome", 0.5) for i in range(4, 7)]
    assert stored("db.added", "id, city, tip") == old + new
    assert stored("db.replaced", "id, city, tip") == new
    assert stored("db.merged", "id, city, tip") == old[:4] + new
    assert stored("db.replaced__stops") == []
    assert stored("db.merged__stops", "value") == [(0,), (1,), (2,), (3,), *[(9,)] * 4]
    for name in ("added", "replaced", "merged", "merged__stops", "_dlt_loads"):
        assert versions(f"db.{name}")[0] == 2
    assert [field.name for field in lake.load_table("db.merged").spec().fields] == ["city"]
    assert len(lake.load_table("db.merged").sort_order().fields) == 1
    assert len(pipeline.dataset().merged.arrow()) == len(pipeline.dataset().merged.df()) == 7


def test_state_comes_back_from_the_tables(attach, tmp_path, stored):
    @dlt.resource
    def events(count, since=dlt.sources.incremental("id")):  # noqa: B008
        yield [{"id": i} for i in range(count)]

    attach(folder="first").run(events(2))
    attach(folder="second").run(events(4))
    assert stored("db.events", "id") == [(0,), (1,), (2,), (3,)]
    attach(folder="second").run(events(1), refresh="drop_sources")
    assert stored("db.events", "id") == [(0,)]


def test_a_load_lands_whole_and_once(attach, pipeline, lake, stored, tmp_path):
    def sources(number):
        return [dlt.resource([{"n": number}], name=name) for name in ("a", "b")]

    pipeline.run(sources(1))
    lake.sql("ALTER TABLE db.b REWRITE COLUMN n AS INT")
    with pytest.raises(PipelineStepFailed, match="1099511627776"):
        pipeline.run(sources(2**40))
    assert stored("db.a", "n") == stored("db.b", "n") == [(1,)]
    assert stored("db._dlt_loads", "count(*)") == [(1,)]

    # The copy stands for a process that died between the commit and dlt's note of it.
    shutil.copytree(pipeline.pipelines_dir, tmp_path / "died")
    lake.sql("ALTER TABLE db.b ALTER COLUMN n TYPE BIGINT")
    pipeline.load()
    assert attach(folder="died").load().loads_ids
    assert stored("db.a", "n") == stored("db.b", "n") == [(1,), (2**40,)]


def test_types(pipeline, stored):
    row = {
        "text": "'; ${x} %s",
        "amount": Decimal("1.25"),
        "at": datetime(2024, 1, 2, tzinfo=UTC),
        "day": date(2024, 1, 2),
        "clock": time(1, 2),
        "raw": b"\0",
        "flag": True,
    }
    pipeline.run([{**row, "doc": {"a": 1}}], table_name="t", columns={"doc": {"data_type": "json"}})
    arrow = pa.Table.from_pylist([row])
    pipeline.run([arrow, arrow], table_name="u", write_disposition="merge", primary_key="text")
    columns = ", ".join(f'"{name}"' for name in row)
    assert stored("db.t", columns) == stored("db.u", columns) == [tuple(row.values())]
    assert stored("db.t", "doc") == [('{"a":1}',)]


@pytest.mark.parametrize(
    "keys",
    [
        {"primary_key": "id", "merge_key": "day"},
        *(
            pytest.param(keys, marks=pytest.mark.full_size)
            for keys in [
                {"primary_key": "id"},
                {"primary_key": ["id", "day"]},
                {"merge_key": "day"},
                {},
                {"primary_key": "id", "strategy": "upsert"},
            ]
        ),
    ],
    ids=str,
)
def test_a_merge_leaves_what_it_does_in_duckdb(attach, tmp_path, keys):
    keys = dict(keys)
    strategy = keys.pop("strategy", "delete-insert")
    hints = {"gone": {"hard_delete": True}, "turn": {"dedup_sort": "desc"}}

    def outcome(pipeline):
        chance = random.Random(1)
        for load in range(3):
            ids = (
                chance.sample(range(30), 12)
                if strategy == "upsert"
                else chance.choices(range(30), k=12)
            )
            rows = [
                {
                    "id": id,
                    "day": chance.randrange(20),
                    "turn": 100 * load + i,
                    "gone": strategy != "upsert" and chance.random() < 0.2,
                    "stops": [{"at": i, "tags": [load]}] * chance.randrange(3),
                }
                for i, id in enumerate(ids)
            ]
            how = {"disposition": "merge", "strategy": strategy}
            pipeline.run(dlt.resource(rows, name="t", write_disposition=how, columns=hints, **keys))
        with pipeline.sql_client() as client:
            return [
                client.execute_sql(f"SELECT {what} ORDER BY ALL")
                for what in (
                    "id, day, turn FROM db.t",
                    's."at", turn FROM db.t__stops s LEFT JOIN db.t ON _dlt_root_id = t._dlt_id',
                    "value FROM db.t__stops__tags",
                )
            ]

    theirs = outcome(attach(dlt.destinations.duckdb(str(tmp_path / "peer.duckdb")), "peer"))
    assert outcome(attach()) == theirs
    assert all(theirs)


@pytest.mark.parametrize(
    ("option", "named"),
    [({"strategy": "scd2"}, "scd2"), ({"source_filter": "id > 0"}, "lacks source_filter")],
)
def test_what_is_lacking_is_refused(pipeline, option, named):
    how = {"disposition": "merge", **option}
    with pytest.raises(PipelineStepFailed, match=named):
        pipeline.run([{"id": 1}], table_name="t", write_disposition=how, primary_key="id")


def test_settings_come_from_the_environment_and_secrets_stay_hidden(
    attach, warehouse, stored, monkeypatch, tmp_path
):
    monkeypatch.setenv("DESTINATION__NUNATAK__WAREHOUSE", str(warehouse))
    keys = {"s3.access-key-id": "test", "s3.secret-access-key": "hush-hush"}
    pipeline = attach(nunatak.dlt.destination(properties=keys))
    info = pipeline.run([{"id": 1}], table_name="t")
    assert stored("db.t", "id") == [(1,)]
    assert str(warehouse) in str(info)
    assert "hush-hush" not in f"{info}{pipeline.last_trace.asdict()}"
    assert not any(b"hush-hush" in f.read_bytes() for f in tmp_path.rglob("*") if f.is_file())
