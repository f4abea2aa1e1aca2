"""Names and columns, as both dialects spell them."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, ClassVar

from dbt.adapters.base import BaseRelation, Column
from dbt.adapters.contracts.relation import ComponentName


def quoted(name: str) -> str:
    """Backticks quote a name in either dialect."""
    return "`" + str(name).replace("`", "``") + "`"


@dataclass(frozen=True, eq=False, repr=False)
class NunatakRelation(BaseRelation):
    """Its schema may have several levels, with dots between them. A temporary one has none."""

    quote_character: str = "`"

    def _render_iterator(self) -> Iterator[tuple[ComponentName | None, str | None]]:
        for key, part in super()._render_iterator():
            is_quoted_schema = part and key == ComponentName.Schema and self.quote_policy.schema
            yield key, str(part).replace(".", "`.`") if is_quoted_schema else part


@dataclass
class NunatakColumn(Column):
    """Its type is the whole of what DESCRIBE says, such as "decimal(9, 2)"."""

    TYPE_LABELS: ClassVar[dict[str, str]] = {"STRING": "string", "FLOAT": "double"}

    @property
    def quoted(self) -> str:
        """Its name, in backticks."""
        return quoted(self.column)

    @property
    def data_type(self) -> str:
        """Its type."""
        return self.dtype

    @classmethod
    def string_type(cls, size: int) -> str:
        """Text has no length."""
        return "string"

    def is_string(self) -> bool:
        """Whether it holds text."""
        return self.dtype.lower() == "string"

    def is_integer(self) -> bool:
        """Whether it holds whole numbers."""
        return self.dtype.lower() in ("int", "bigint")

    def is_numeric(self) -> bool:
        """Whether it holds decimals."""
        return self.dtype.lower().startswith("decimal")

    def literal(self, value: Any) -> str:
        """The value, which is SQL, cast to its type."""
        return f"cast({value} as {self.dtype})"
