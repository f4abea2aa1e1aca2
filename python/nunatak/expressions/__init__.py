"""Row filters, with PyIceberg's meaning.

Wherever one is taken, text such as "day >= '2024-03-01' AND city IN ('Oslo', 'Rome')" serves too.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, ClassVar, TypeAlias

from nunatak._model import is_pyicebergs
from nunatak._reexports import reexport_all
from nunatak.expressions.literals import Literal
from nunatak.expressions.literals import literal as _literal

__all__ = [
    "AlwaysFalse",
    "AlwaysTrue",
    "And",
    "BooleanExpression",
    "EqualTo",
    "Filter",
    "GreaterThan",
    "GreaterThanOrEqual",
    "In",
    "IsNaN",
    "IsNull",
    "LessThan",
    "LessThanOrEqual",
    "LiteralPredicate",
    "Not",
    "NotEqualTo",
    "NotIn",
    "NotNaN",
    "NotNull",
    "NotStartsWith",
    "Or",
    "Reference",
    "SetPredicate",
    "StartsWith",
    "UnboundPredicate",
]
reexport_all(__name__)


class BooleanExpression:
    """The base of every filter. Filters combine with &, | and ~."""

    def __and__(self, other: "BooleanExpression") -> "BooleanExpression":
        return _joined(And, self, other)

    def __or__(self, other: "BooleanExpression") -> "BooleanExpression":
        return _joined(Or, self, other)

    def __invert__(self) -> "BooleanExpression":
        negation: BooleanExpression = Not(self)
        return negation

    def __bool__(self) -> bool:
        # "a and b" would be b alone, and a delete would take too many rows.
        raise TypeError("combine filters with &, | and ~, and test for one with 'is not None'")

    def __reduce__(self) -> tuple[Any, ...]:
        return object.__new__, (type(self),), vars(self)


Filter: TypeAlias = BooleanExpression | str


def _own_filter(given: Any) -> BooleanExpression:
    if isinstance(given, BooleanExpression):
        return given
    if isinstance(given, str):
        from nunatak.expressions.parser import parse

        return parse(given)
    name = type(given).__name__
    if not is_pyicebergs(given) or name not in __all__:
        raise TypeError(f"pass a filter as text or as one of nunatak.expressions, not {given!r}")
    if name in ("And", "Or"):
        return _own_chain(given)
    parts = ("child", "term", "literals" if name.endswith("In") else "literal")
    own: BooleanExpression = globals()[name](
        *(getattr(given, p) for p in parts if hasattr(given, p))
    )
    return own


def _own_chain(given: Any) -> BooleanExpression:
    """Without recursion, since a chain that was built in a loop is as deep as it is long."""
    operands, waiting = [], [given]
    while waiting:
        one = waiting.pop()
        if type(one) is type(given):
            waiting += one.right, one.left
        else:
            operands.append(one)
    return _joined(And if type(given).__name__ == "And" else Or, *operands)


@dataclass(frozen=True)
class AlwaysTrue(BooleanExpression):
    """Every row."""

    def __invert__(self) -> BooleanExpression:
        return AlwaysFalse()


@dataclass(frozen=True)
class AlwaysFalse(BooleanExpression):
    """No row."""

    def __invert__(self) -> BooleanExpression:
        return AlwaysTrue()


def _joined(kind: "type[_Chain]", *given: Filter) -> BooleanExpression:
    """Flat, so that a filter built in a loop does not nest."""
    operands: list[BooleanExpression] = []
    for one in map(_own_filter, given):
        if one == ~kind._neutral:
            return one
        if one != kind._neutral:
            operands += one.operands if isinstance(one, kind) else [one]
    if len(operands) < 2:
        return operands[0] if operands else kind._neutral
    chain = object.__new__(kind)
    vars(chain).update(operands=tuple(operands))
    return chain


@dataclass(frozen=True, init=False)
class _Chain(BooleanExpression):
    _neutral: ClassVar[BooleanExpression]
    operands: tuple[BooleanExpression, ...]

    def __new__(cls, left: Filter, right: Filter, *rest: Filter) -> Any:
        return _joined(cls, left, right, *rest)

    @property
    def left(self) -> BooleanExpression:
        """The first operand."""
        return self.operands[0]

    @property
    def right(self) -> BooleanExpression:
        """The other operands, joined alike."""
        return _joined(type(self), *self.operands[1:])


class And(_Chain):
    """Rows that pass them all."""

    _neutral = AlwaysTrue()

    def __invert__(self) -> BooleanExpression:
        return _joined(Or, *(~one for one in self.operands))


class Or(_Chain):
    """Rows that pass any of them."""

    _neutral = AlwaysFalse()

    def __invert__(self) -> BooleanExpression:
        return _joined(And, *(~one for one in self.operands))


@dataclass(frozen=True, init=False)
class Not(BooleanExpression):
    """Rows for which the filter is false, which leaves out those for which it is null."""

    child: BooleanExpression

    def __new__(cls, child: Filter) -> Any:
        child = _own_filter(child)
        if isinstance(child, AlwaysTrue | AlwaysFalse | Not):
            return ~child
        negation = object.__new__(cls)
        vars(negation).update(child=child)
        return negation

    def __invert__(self) -> BooleanExpression:
        return self.child


@dataclass(frozen=True)
class Reference:
    """A column's name. Dots reach into structs; so does a tuple, with a name for each level."""

    name: str | tuple[str, ...]


_Term: TypeAlias = str | Reference | tuple[str, ...]


@dataclass(frozen=True, init=False)
class UnboundPredicate(BooleanExpression):
    """The base of every test of one column."""

    term: Reference

    def __init__(self, term: _Term) -> None:
        name = term.name if type(term).__name__ == "Reference" else term  # type: ignore[union-attr]
        if not isinstance(name, str | tuple):
            raise TypeError(f"pass a column's name, not {term!r}")
        vars(self).update(term=Reference(name))

    def __invert__(self) -> BooleanExpression:
        inverse: BooleanExpression = object.__new__(_INVERSES[type(self)])
        vars(inverse).update(vars(self))
        return inverse


class IsNull(UnboundPredicate):
    """The column is null."""


class NotNull(UnboundPredicate):
    """The column is not null."""


class IsNaN(UnboundPredicate):
    """The column is NaN."""


class NotNaN(UnboundPredicate):
    """The column is a number."""


@dataclass(frozen=True, init=False)
class LiteralPredicate(UnboundPredicate):
    """The base of every comparison with a constant. NaN is neither above nor below a number."""

    literal: Literal

    def __init__(self, term: _Term, literal: Any = None, *, value: Any = None) -> None:
        super().__init__(term)
        vars(self).update(literal=_literal(value if literal is None else literal))


class EqualTo(LiteralPredicate):
    """column = literal"""


class NotEqualTo(LiteralPredicate):
    """column <> literal"""


class LessThan(LiteralPredicate):
    """column < literal"""


class GreaterThanOrEqual(LiteralPredicate):
    """column >= literal"""


class LessThanOrEqual(LiteralPredicate):
    """column <= literal"""


class GreaterThan(LiteralPredicate):
    """column > literal"""


class StartsWith(LiteralPredicate):
    """The text begins with the literal."""


class NotStartsWith(LiteralPredicate):
    """The text does not begin with the literal."""


@dataclass(frozen=True, init=False)
class SetPredicate(UnboundPredicate):
    """The base of In and NotIn. With one constant, they become EqualTo and NotEqualTo."""

    literals: frozenset[Literal]

    def __new__(
        cls, term: _Term, literals: Iterable[Any] | None = None, *, values: Iterable[Any] = ()
    ) -> Any:
        given = values if literals is None else literals
        if isinstance(given, str | bytes) or not isinstance(given, Iterable):
            raise TypeError(f"pass a list or a set of values, not {given!r}")
        constants = frozenset(map(_literal, given))
        if len(constants) < 2:
            simple = EqualTo(term, *constants) if constants else AlwaysFalse()
            return simple if cls is In else ~simple
        test = object.__new__(cls)
        vars(test).update(vars(UnboundPredicate(term)), literals=constants)
        return test

    def __init__(self, *_arguments: Any, **_keywords: Any) -> None:
        pass


class In(SetPredicate):
    """column IN (literals)"""


class NotIn(SetPredicate):
    """column NOT IN (literals). In a scan, a null is in no list, and so it matches."""


_INVERSES: dict[type, type] = {
    IsNull: NotNull,
    IsNaN: NotNaN,
    EqualTo: NotEqualTo,
    LessThan: GreaterThanOrEqual,
    LessThanOrEqual: GreaterThan,
    StartsWith: NotStartsWith,
    In: NotIn,
}
_INVERSES |= {inverse: test for test, inverse in _INVERSES.items()}
