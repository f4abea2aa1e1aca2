"""What is asked of each shape. `{middle}` is the id of its middle row."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Query:
    """SQL that all the engines read alike, and that has one right answer. The table is `t`."""

    shape: str
    sql: str


@dataclass(frozen=True)
class Scan:
    """Rows to Arrow, through an engine's own interface for that."""

    shape: str
    where: str = ""
    columns: tuple[str, ...] = ("*",)

    @property
    def sql(self) -> str:
        return f"SELECT {', '.join(self.columns)} FROM t WHERE {self.where or 'true'}"


@dataclass(frozen=True)
class Export:
    """All rows to a file of text. Nunatak is timed as a command."""

    shape: str
    format: str
    sql = "SELECT * FROM t"


Cell = Query | Scan | Export


def _most(shape: str, key: str, measure: str = "count(*)", where: str = "true") -> Query:
    rows = f"SELECT {key} AS k, {measure} AS n FROM t WHERE {where} GROUP BY {key}"
    return Query(shape, f"{rows} ORDER BY n DESC, k LIMIT 10")


CELLS: dict[str, Cell] = {
    "count": Query("orders", "SELECT count(*) FROM t"),
    "min and max": Query("orders", "SELECT min(day) AS a, max(day) AS b, max(id) AS c FROM t"),
    "first rows": Query("orders", "SELECT count(*) FROM (SELECT id FROM t LIMIT 10) AS few"),
    "newest rows": Query("orders", "SELECT * FROM t ORDER BY id DESC LIMIT 10"),
    "largest rows": Query("orders", "SELECT * FROM t ORDER BY amount DESC, id LIMIT 10"),
    "sum of decimals": Query("orders", "SELECT sum(amount) AS a, sum(discount) AS b FROM t"),
    "group by few strings": _most("orders", "status", "sum(quantity)"),
    "group by many strings": _most("orders", "city", where="city IS NOT NULL"),
    "group by many integers": _most("orders", "customer", "sum(amount)"),
    "selective filter": Query("orders", "SELECT * FROM t WHERE customer = 4242"),
    "filter on two columns": Query(
        "orders", "SELECT count(*) FROM t WHERE status = 'paid' AND quantity > 15"
    ),
    "distinct visitors": Query("visits", "SELECT count(DISTINCT visitor) FROM t"),
    "visitors by region": _most("visits", "region", "count(DISTINCT visitor)"),
    "top phrases": _most("visits", "phrase", where="phrase <> ''"),
    "top pages": _most("visits", "url"),
    "pages of a site": _most("visits", "url", where="site = 40 AND NOT is_refresh"),
    "LIKE in addresses": Query("visits", "SELECT count(*) FROM t WHERE url LIKE '%ease%'"),
    "earliest searches": Query(
        "visits", "SELECT id, phrase FROM t WHERE phrase <> '' ORDER BY seen LIMIT 10"
    ),
    "LIKE in long text": Query("texts", "SELECT count(*) FROM t WHERE body LIKE '%beeho%'"),
    "one field of a struct": _most("nested", "t.person.country"),
    "one path of a variant": _most("variants", "t.body.who.country::text"),
    "filter on a variant": Query(
        "variants", "SELECT id FROM t WHERE t.body.seq::bigint = {middle}"
    ),
    "two of 400 columns": _most("columns", "c2", "sum(c4)"),
    "scan": Scan("orders"),
    "scan three columns": Scan("orders", columns=("day", "amount", "status")),
    "scan a 1% range": Scan("orders", "id >= {middle} AND id < {middle_and_1_percent}"),
    "scan a fifth": Scan("orders", "status = 'paid'"),
    "scan a text key": Scan("orders", "key = 'a1d0c6e83f027327d8461063f4ac58a6'"),
    "scan visits": Scan("visits"),
    "scan long text": Scan("texts"),
    "scan nested": Scan("nested"),
    "scan 400 columns": Scan("columns"),
    "export CSV": Export("orders", "csv"),
    "export nested JSON": Export("nested", "json"),
}


def filled(text: str, rows: int) -> str:
    return text.format(middle=rows // 2, middle_and_1_percent=rows // 2 + rows // 100)
