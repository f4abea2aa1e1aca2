"""The ways of writing that are timed. A table starts empty, or with its shape's rows."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Append:
    """Of an Arrow table in memory."""

    shape: str
    by_day: str = ""  # A column of timestamps.
    sorted_by: str = ""


@dataclass(frozen=True)
class Load:
    """Of a file, into a table that has its columns. PyIceberg made that, and named no codec."""

    shape: str
    format: str
    stored_as: str = "parquet"  # Of the peers, only Spark writes the others.


@dataclass(frozen=True)
class Merge:
    """By `key`, of so many scattered rows with another quantity, and a tenth as many new ones."""

    rows: int
    on_read: bool = False
    shape = "orders"


@dataclass(frozen=True)
class Change:
    """By copy-on-write. Without `sets`, a delete."""

    where: str
    sets: tuple[str, str] | None = None
    shape = "orders"


@dataclass(frozen=True)
class Compact:
    """Of a hundred files."""

    shape: str
    z_order: tuple[str, ...] = ()


WriteCell = Append | Load | Merge | Change | Compact

WRITE_CELLS: dict[str, WriteCell] = {
    "append orders": Append("orders"),
    "append visits": Append("visits"),
    "append long text": Append("texts"),
    "append 400 columns": Append("columns"),
    "append nested": Append("nested"),
    "append by day": Append("visits", by_day="seen"),
    "append sorted by text": Append("orders", sorted_by="key"),
    "load CSV": Load("orders", "csv"),
    "load JSON": Load("orders", "json"),
    "load nested JSON": Load("nested", "json"),
    "load Parquet": Load("orders", "parquet"),
    "load nested Parquet": Load("nested", "parquet"),
    "load into ORC": Load("orders", "parquet", stored_as="orc"),
    "load into Avro": Load("orders", "parquet", stored_as="avro"),
    "MERGE 100, on read": Merge(100, on_read=True),
    "MERGE 30,000, on read": Merge(30_000, on_read=True),
    "MERGE 100": Merge(100),
    "MERGE 30,000": Merge(30_000),
    "UPDATE 1%": Change("customer % 100 = 7", ("quantity", "quantity + 1")),
    "DELETE a customer": Change("customer = 4242"),
    "DELETE 1%": Change("customer % 100 = 7"),
    "compact": Compact("orders"),
    "compact nested": Compact("nested"),
    "compact by z-order": Compact("orders", ("customer", "amount")),
}


def stored_as(cell: WriteCell) -> str:
    return cell.stored_as if isinstance(cell, Load) else "parquet"
