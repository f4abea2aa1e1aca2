"""Strings have paths of their own through the Parquet reader and the column bounds."""

import random

import pyarrow as pa
import pyarrow.parquet as pq
import pytest


def _strings(count):
    rng = random.Random(count)
    lengths = [rng.randrange(70) for _ in range(count)]
    texts = [rng.randbytes(length).hex()[:length] for length in lengths]
    gaps = [None if row < 3000 or (row > 9000 and row % 3) else t for row, t in enumerate(texts)]
    schema = pa.schema([("s", pa.string(), False), ("gaps", pa.string()), ("b", pa.binary())])
    return pa.table([texts, gaps, gaps], schema)


@pytest.mark.parametrize(
    "options",
    [
        {"dictionary_pagesize_limit": 1 << 24},
        {"dictionary_pagesize_limit": 1 << 16, "data_page_size": 1 << 12},
        {"use_dictionary": False, "data_page_version": "2.0", "row_group_size": 7000},
        {"use_dictionary": False, "column_encoding": "DELTA_LENGTH_BYTE_ARRAY"},
        {"use_dictionary": False, "column_encoding": "DELTA_BYTE_ARRAY"},
    ],
)
def test_every_encoding(nunatak, options):
    rows = _strings(40_000)
    pq.write_table(rows, nunatak.folder / "a.parquet", **options)
    nunatak.run("load", "db.t", "a.parquet")
    assert nunatak.arrow("scan", "db.t").to_pydict() == rows.to_pydict()


def test_a_dictionary_of_long_values_comes_in_short_batches(nunatak):
    rows = pa.table({"id": range(300), "s": [letter * 200_000 for letter in "abc" * 100]})
    pq.write_table(rows, nunatak.folder / "a.parquet")
    nunatak.run("load", "db.t", "a.parquet")
    scanned = nunatak.arrow("scan", "db.t")
    assert scanned.to_pydict() == rows.to_pydict()
    assert max(batch.nbytes for batch in scanned.to_batches()) < 20 << 20


def test_a_footer_shortens_long_bounds_and_names_its_writer(nunatak):
    values = ["a" * 10_000, "b" * 10_000]
    pq.write_table(pa.table({"text": values}), nunatak.folder / "a.parquet")
    nunatak.run("load", "db.t", "a.parquet")
    [file] = nunatak.warehouse.rglob("*.parquet")
    footer = pq.read_metadata(file)
    bounds = footer.row_group(0).column(0).statistics
    assert bounds.min <= values[0] < values[1] <= bounds.max
    assert 0 < len(bounds.min) < 1000 and len(bounds.max) < 1000
    assert footer.created_by.startswith("nunatak version ")


def test_bounds_are_the_least_and_greatest_values(nunatak):
    rng = random.Random(1)
    values = [
        bytes(rng.choice(b"\0\0\0\0\0\0\1\xff") for _ in range(rng.randrange(12)))
        for _ in range(200)
    ]
    columns = {f"c{i}": rng.sample([*rng.sample(values, 4), None], 5) for i in range(100)}
    pq.write_table(pa.table(columns), nunatak.folder / "a.parquet")
    nunatak.run("load", "db.t", "a.parquet")
    [metrics] = nunatak.arrow("scan", "db.t.files")["readable_metrics"].to_pylist()
    for name, column in columns.items():
        present = [value for value in column if value is not None]
        bounds = (metrics[name]["lower_bound"], metrics[name]["upper_bound"])
        assert bounds == (min(present), max(present))
