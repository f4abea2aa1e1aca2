"""The rows that the drivers move, and the check of what arrived."""

import duckdb
import pyarrow as pa

from bench.checks import check

COLUMNS = "id, customer, amount, status, note"


def orders_sql(ids: str, revision: int = 0) -> str:
    """`ids` is a call of range()."""
    return (
        f"SELECT range AS id, range * 7919 % 5000 AS customer, (range % 9973 + {revision}) / 8 "
        f"AS amount, ['new', 'paid', 'sent'][range % 3 + 1] AS status, "
        f"md5((range + {revision})::VARCHAR) AS note FROM {ids}"
    )


def orders(ids: str, revision: int = 0) -> pa.Table:
    return duckdb.sql(orders_sql(ids, revision)).to_arrow_table()


def revised_ids(count: int) -> str:
    """Every hundredth of `count` orders, and as many new ones."""
    return f"range(0, {2 * count}, 100)"


def after_revision(count: int) -> pa.Table:
    kept = f"{orders_sql(f'range({count})')} WHERE range % 100 > 0"
    return duckdb.sql(f"{kept} UNION ALL {orders_sql(revised_ids(count), 1)}").to_arrow_table()


def check_orders(actual: object, expected: pa.Table) -> None:
    def summary(rows: object) -> object:
        query = f"SELECT count(*), sum(hash({COLUMNS})) FROM rows"
        return duckdb.connect().register("rows", rows).sql(query).fetchall()

    check("the orders", summary(actual), summary(expected))
