"""Seeded tables of several shapes, as Parquet files that every engine's table is made from."""

from dataclasses import dataclass
from pathlib import Path

from tools.cache import cached_folder
from tools.peers.duckdb import duckdb_with

# In each, `i` numbers the rows.
_MACROS = """
CREATE MACRO pick(i, seed, n) AS (hash(hash(i) // 2 + seed) % n)::bigint;
CREATE MACRO skewed(i, seed, n) AS pick(i, seed, 1 + pick(i, seed + 1000, 1 + pick(i, 999, n)));
CREATE MACRO word(n) AS
    translate(substr(md5(n::text), 1, 3 + n % 7), '0123456789', 'eotinshrlu');
CREATE MACRO words(i, seed, n) AS
    list_transform(range(n), lambda k: word(skewed(i, seed + 7 * k, 20000))).array_to_string(' ');
"""


@dataclass(frozen=True)
class Shape:
    rows: int
    columns: str
    has_variant: bool = False  # Its `body` is JSON, which tables hold as a variant.


_WIDE_COLUMNS = [
    "pick(i, {0}, 1000)::int",
    "pick(i, {0}, 1000000) / 8",
    "'v' || pick(i, {0}, 50)",
    "CASE WHEN pick(i, {0}, 4) = 0 THEN pick(i, {0} + 500, 100000) END",
]

SHAPES = {
    "orders": Shape(
        3_000_000,
        """i AS id, md5(i::text) AS key, pick(i, 1, 300000) AS customer,
        DATE '2024-01-01' + (i * 700 // {rows})::int AS day,
        (pick(i, 2, 5000000) * 0.01)::decimal(12, 2) AS amount,
        CASE WHEN pick(i, 3, 3) = 0 THEN (pick(i, 4, 3000) * 0.01)::decimal(5, 2) END AS discount,
        ['new', 'paid', 'shipped', 'delivered', 'returned'][1 + pick(i, 5, 5)] AS status,
        CASE WHEN pick(i, 6, 10) > 0 THEN 'city ' || skewed(i, 7, 5000) END AS city,
        1 + pick(i, 8, 20)::int AS quantity, pick(i, 9, 1000000) / 64 AS weight,
        pick(i, 10, 7) = 0 AS is_gift""",
    ),
    "visits": Shape(
        2_000_000,
        """i AS id, TIMESTAMP '2025-03-01' + to_milliseconds(i * 1200) AS seen,
        (hash(skewed(i, 1, 900000)) // 2)::bigint AS visitor, skewed(i, 2, 300)::int AS site,
        skewed(i, 3, 900)::int AS region,
        'https://' || word(skewed(i, 2, 300)) || '.example/' || word(skewed(i, 4, 3000)) || '/'
            || skewed(i, 5, 400) AS url,
        CASE WHEN pick(i, 6, 8) = 0 THEN words(skewed(i, 7, 90000), 8, 3) ELSE '' END AS phrase,
        ['Linux', 'Android', 'iOS', 'Windows', 'macOS'][1 + skewed(i, 9, 5)] AS system,
        [360, 768, 1280, 1920, 2560][1 + pick(i, 10, 5)] AS width,
        skewed(i, 11, 60000)::int AS millis, pick(i, 12, 20) = 0 AS is_refresh""",
    ),
    "texts": Shape(300_000, "i AS id, words(i, 1, 4) AS title, words(i, 100, 50) AS body"),
    "nested": Shape(
        1_000_000,
        """i AS id,
        {{'name': 'user ' || pick(i, 1, 200000), 'country': 'c' || skewed(i, 2, 60),
          'age': pick(i, 3, 80)::int,
          'place': {{'x': pick(i, 4, 1000000) / 64, 'y': pick(i, 5, 1000000) / 64}}}} AS person,
        CASE WHEN pick(i, 6, 10) > 0 THEN
            list_transform(range(pick(i, 7, 5)), lambda k: 'tag ' || pick(i, 8 + k, 300))
            END AS tags,
        list_transform(range(pick(i, 20, 4)),
            lambda k: {{'product': pick(i, 21 + k, 50000), 'price': pick(i, 31 + k, 9000) / 4}})
            AS items""",
    ),
    "variants": Shape(
        1_000_000,
        """i AS id, to_json({{
            'seq': i, 'kind': ['view', 'click', 'buy', 'leave'][1 + skewed(i, 1, 4)],
            'who': {{'country': 'c' || skewed(i, 2, 60), 'age': pick(i, 3, 80)}},
            'millis': skewed(i, 4, 60000), 'note': words(i, 5, 3)}})::text AS body""",
        has_variant=True,
    ),
    "columns": Shape(
        100_000,
        "i AS id, " + ", ".join(f"{_WIDE_COLUMNS[n % 4].format(n)} AS c{n}" for n in range(400)),
    ),
}


def source_file(shape: str, rows: int) -> Path:
    query = f"SELECT {SHAPES[shape].columns.format(rows=rows)} FROM range({rows}) t(i)"

    def write(folder: Path) -> None:
        folder.mkdir()
        duckdb_with().execute(_MACROS).sql(query).write_parquet(str(folder / "rows.parquet"))

    return cached_folder(f"bench-{shape}", _MACROS + query, write) / "rows.parquet"
