import logging
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pytest


def _house_format(path):
    """Lines of name=value. Later years have a new column, and wider numbers."""
    pairs = dict(line.split("=") for line in Path(path).read_text().split())
    kinds = {"id": pa.int32() if len(pairs) == 1 else pa.int64(), "note": pa.string()}
    return pa.table({name: pa.array([text]).cast(kinds[name]) for name, text in pairs.items()})


@pytest.mark.parametrize("executor", [None, ThreadPoolExecutor(2)])
def test_a_reader_of_ones_own_loads_once_and_evolves(lake, tmp_path, executor):
    (folder := tmp_path / "in").mkdir()
    options = {"reader": _house_format, "once": True, "evolve": True, "executor": executor}
    (folder / "2019.txt").write_text("id=1")
    assert lake.load("db.t", folder, **options).created
    (folder / "2024.txt").write_text("id=5000000000 note=new")
    done = lake.load("db.t", folder, **options)
    assert (done.files_loaded, done.files_skipped, done.rows_added) == (1, 1, 1)
    assert lake.load("db.t", folder, **options).commits == 0
    rows = sorted(lake.load_table("db.t").scan(), key=str)
    assert rows == [{"id": 1, "note": None}, {"id": 5000000000, "note": "new"}]


def test_what_a_reader_raises_reaches_the_caller_with_the_path(lake, tmp_path):
    (tmp_path / "odd.txt").write_text("colour=red")
    with pytest.raises(KeyError) as raised:
        lake.load("db.t", tmp_path / "odd.txt", reader=_house_format)
    assert "odd.txt" in raised.value.__notes__[0]
    assert not lake.table_exists("db.t")


def test_options_and_warnings(lake, tmp_path, caplog):
    file, rejects = tmp_path / "a.csv", tmp_path / "bad.jsonl"
    file.write_text("id|price\n1|2,5\nx|1\n")
    options = {"schema": "id long, price double", "delimiter": "|", "decimal_mark": ","}
    done = lake.load("db.t", [file], rejects=rejects, once=True, **options)
    assert (done.rows_added, done.rows_rejected) == (1, 1)
    assert lake.load_table("db.t").scan().to_pylist() == [{"id": 1, "price": 2.5}]
    file.write_text("id|price\n")
    with caplog.at_level(logging.WARNING, "nunatak"):
        assert lake.load("db.t", file, once=True, **options).files_changed == 1
    assert "a.csv" in caplog.text
    with pytest.raises(TypeError, match="no option onse"):
        lake.load("db.t", file, onse=True)


def test_batches_by_size_and_staging(lake, tmp_path):
    for id in (1, 2, 3):
        (tmp_path / f"{id}.csv").write_text(f"id\n{id}\n")
    first = [tmp_path / "1.csv", tmp_path / "2.csv"]
    assert lake.load("db.t", first, once=True, batch_bytes=1).commits == 2
    lake.load("db.t", tmp_path / "3.csv", wap_id="audit")
    assert lake.load_table("db.t").scan().count() == 2
    lake.sql("CALL system.publish_changes('db.t', 'audit')")
    assert lake.load_table("db.t").scan().count() == 3


def test_a_watch_ends_when_told_to(lake, tmp_path):
    (folder := tmp_path / "in").mkdir()
    (folder / "1.csv").write_text("id\n1\n")

    def has_both():
        if not lake.table_exists("db.t"):
            return False
        if not (folder / "2.csv").exists():
            (folder / "2.csv").write_text("id\n2\n")
        return lake.load_table("db.t").scan().count() == 2

    assert lake.load("db.t", folder, watch=0.02, stop=has_both).rows_added == 2


def test_every_option_of_the_core_is_typed():
    from nunatak import _native
    from nunatak.loading import LoadOptions

    native = {name for name in dir(_native.LoadOptions) if not name.startswith(("_", "set_"))}
    assert native - LoadOptions.__annotations__.keys() == {"path_list", "watch_ms", "write"}


def test_a_message_names_an_option_and_no_flag(lake, tmp_path):
    (tmp_path / "a.csv").write_text("a,b,c\n1,2,3\n4,5\n")
    with pytest.raises(ValueError, match="`pad_rows` makes the rest null"):
        lake.load("db.t", tmp_path / "a.csv")


def test_frames_are_loaded_as_files_are(lake):
    assert lake.load("new.t", pd.DataFrame({"id": [1, 2]}), partition_by="bucket(2, id)").created
    wider = pa.table({"id": [2, 3], "city": ["Oslo", "Rome"]})
    with pytest.raises(ValueError, match="city"):
        lake.load("new.t", wider)
    lake.load("new.t", wider.to_reader(), evolve=True, mode="upsert", key="id")
    rows = lake.load_table("new.t").scan().to_arrow().sort_by("id")
    assert rows.to_pydict() == {"id": [1, 2, 3], "city": [None, "Oslo", "Rome"]}
    with pytest.raises(TypeError, match="once is for files"):
        lake.load("new.t", wider, once=True)


def test_an_index_of_times_is_kept_though_it_has_no_name(lake):
    frame = pd.DataFrame({"price": [1.5]}, index=pd.to_datetime(["2024-03-01"]))
    lake.load("db.t", frame)
    assert lake.load_table("db.t").scan().to_pylist() == [{"index": frame.index[0], "price": 1.5}]
    with pytest.raises(ValueError, match="index"):
        lake.create_table("db.prices", "price double").append(frame)
