"""What cannot be split to fit the budget is refused, with what it needs."""

import pyarrow as pa
import pytest


def arrow_file():
    rows = pa.table({"n": pa.repeat(0, 6_000_000)})
    sink = pa.BufferOutputStream()
    with pa.ipc.new_file(
        sink, rows.schema, options=pa.ipc.IpcWriteOptions(compression="zstd")
    ) as out:
        out.write_table(rows)
    return sink.getvalue().to_pybytes()


@pytest.mark.parametrize(
    "content",
    [
        lambda: b"s\n" + b"x" * 10_000_000,
        lambda: b'{"l": [' + b"1," * 1_000_000 + b"1]}",
        arrow_file,
    ],
    ids=["cell", "list", "batch"],
)
def test_one_large_piece_says_what_it_needs(nunatak, content):
    (nunatak.folder / "rows").write_bytes(content())
    error = nunatak.error("load", "db.t", "rows", "--memory=16MB")
    assert "needs about" in error
    assert "raise --memory" in error
    nunatak.run("load", "db.t", "rows")


def test_sparse_json_is_whole_in_short_batches(nunatak):
    lines = [f'{{"k{row % 300}": {row}}}' if row != 1500 else "{" for row in range(3000)]
    rows = nunatak.file("a.jsonl", "\n".join(lines))
    nunatak.run("load", "db.t", rows, "--memory=16MB", "--rejects=bad.jsonl")
    [found] = nunatak.json("sql", "SELECT count(*) AS n, sum(k7)::int AS s FROM db.t")
    assert found == {"n": 2999, "s": sum(range(7, 3000, 300))}
