"""SQL on a catalog's tables and the caller's data frames."""

import sys
import threading
from collections import ChainMap
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from types import FrameType
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from nunatak import _native
from nunatak._forks import keep_from_children
from nunatak._frames import is_frame, rows_if_in_memory, stream_of
from nunatak._progress import progress
from nunatak._rows import Rows
from nunatak._values import literal_of
from nunatak.exceptions import ValidationError

if TYPE_CHECKING:
    from nunatak.catalog import Catalog

__all__ = ["Dialect", "Parameters", "Refusal", "Session", "SqlResult"]

Dialect = Literal["nunatak", "spark"]
Parameters = Sequence[object] | Mapping[str, object]


class Refusal(NamedTuple):
    """Why a statement of a script would fail. Lines and columns count from 1."""

    line: int
    column: int
    message: str


class SqlResult(Rows):
    """What a statement did. The rows of a query stream, so they can be read once."""

    def __init__(self, outcome: _native.SqlOutcome) -> None:
        self._rows = outcome.rows
        self.rows_inserted = outcome.rows_inserted
        self.rows_updated = outcome.rows_updated
        self.rows_deleted = outcome.rows_deleted
        self.message = outcome.message
        self._is_iterated = False

    def _stream(self) -> _native.Stream:
        if self._rows is None:
            raise ValidationError(f"the statement gave no rows: {self.message}")
        return self._rows

    def __iter__(self) -> Iterator[dict[str, Any]]:
        if self._is_iterated:
            raise ValidationError("these rows have been read already")
        self._is_iterated = self._rows is not None
        yield from super().__iter__()

    def __repr__(self) -> str:
        return self._first_rows().as_text() if self._rows else self.message

    def _repr_html_(self) -> str | None:  # type: ignore[override]
        return super()._repr_html_() if self._rows else None


_FoundFrame = tuple[Callable[[str], _native.Stream], int | None, bool]


class _Frames:
    """The data frames that one statement can name."""

    def __init__(self, given: Mapping[str, Any], variables: Mapping[str, Any]) -> None:
        for name, frame in given.items():
            if not is_frame(frame):
                raise TypeError(
                    f"{name} is a {type(frame).__name__}, not a data frame; pass values in params"
                )
        self._given = given
        self._thread = threading.get_ident()
        self._has_stream = False
        self._all = ChainMap(dict(given), variables)  # type: ignore[arg-type]

    def __call__(self, name: str) -> _FoundFrame | None:
        frame = self._all.get(name)
        if not is_frame(frame):
            return None
        rows = rows_if_in_memory(frame)
        self._has_stream |= rows is None
        return lambda _: stream_of(frame), rows, name in self._given

    def may_be_calling(self) -> bool:
        """Whether this thread may be making a stream's rows: a library's own threads do that."""
        thread = threading.current_thread()
        is_foreign = isinstance(thread, threading._DummyThread)
        return self._has_stream and (is_foreign or thread.ident == self._thread)

    def forget(self) -> None:
        self._given = self._all = ChainMap()
        self._has_stream = False


class Session:
    """Holds what USE, SET and BEGIN leave. Dropping it rolls back its transaction."""

    def __init__(
        self,
        catalog: "Catalog",
        dialect: Dialect | None = None,
        variables: Mapping[str, object] | None = None,
    ) -> None:
        self._catalog = catalog._native
        self._dialect = dialect
        self._variables = {name: str(value) for name, value in (variables or {}).items()}
        self._autocommit = True
        self._start()
        keep_from_children(self)

    def _start(self) -> None:
        self._native = _native.SqlSession(self._catalog, self._dialect, self._variables)
        self._native.autocommit = self._autocommit
        self._lock = threading.Lock()
        self._frames = _Frames({}, {})

    def _disown(self) -> object:
        native = self._native
        self._start()
        return native

    @property
    def autocommit(self) -> bool:
        """If false, a statement outside a transaction begins one."""
        return self._autocommit

    @autocommit.setter
    def autocommit(self, is_on: bool) -> None:
        with self._lock:
            self._native.autocommit = self._autocommit = is_on

    @property
    def in_transaction(self) -> bool:
        """Whether one is open, and waits for COMMIT or ROLLBACK."""
        with self._lock:
            return self._native.in_transaction

    def attach(self, name: str, catalog: "Catalog") -> None:
        """Its tables are then named as in name.namespace.table."""
        with self._lock:
            self._native.attach(name, catalog._native)

    def sql(
        self,
        text: str,
        params: Parameters = (),
        *,
        dialect: Dialect | None = None,
        **frames: Any,
    ) -> SqlResult:
        """Runs a statement, or a script; see Catalog.sql."""
        return self._run(text, params, dialect, frames)

    def sql_many(self, text: str, rows: Iterable[Parameters]) -> SqlResult:
        """Runs a statement for each row of parameters, with one commit, and adds up the counts."""
        names: list[str] | None = None
        literals = []
        for row in rows:
            if isinstance(row, str | bytes):
                raise TypeError("each row is a list, for each ? or $1; or a mapping, for :name")
            if names is None:
                names = list(row) if isinstance(row, Mapping) else []
            if set(row if isinstance(row, Mapping) else ()) != set(names):
                raise ValidationError("each row must name the same parameters as the first")
            values = [row[name] for name in names] if isinstance(row, Mapping) else row
            literals.append([literal_of(value) for value in values])
        with self._in_use(None, {}, sys._getframe(1)) as frames:
            return SqlResult(self._native.run_many(text, names or [], literals, frames))

    def check(self, text: str, *, dialect: Dialect | None = None, **frames: Any) -> list[Refusal]:
        """Lists what a script would have refused, and changes nothing; see Catalog.check_sql."""
        return self._check(text, dialect, frames)

    def _run(
        self, text: str, params: Parameters, dialect: Dialect | None, given: Mapping[str, Any]
    ) -> SqlResult:
        if isinstance(params, str | bytes):
            raise TypeError("params is a list, for each ? or $1; or a mapping, for :name or $name")
        if isinstance(params, Mapping):
            literals, named = [], {name: literal_of(value) for name, value in params.items()}
        else:
            literals, named = [literal_of(value) for value in params], {}
        with self._in_use(dialect, given, sys._getframe(2)) as frames, progress("sql"):
            return SqlResult(self._native.run(text, literals, named, frames))

    def _check(self, text: str, dialect: Dialect | None, given: Mapping[str, Any]) -> list[Refusal]:
        with self._in_use(dialect, given, sys._getframe(2)) as frames:
            found = self._native.check(text, frames)
        return [Refusal(one.line, one.column, one.message) for one in found]

    @contextmanager
    def _in_use(
        self, dialect: Dialect | None, given: Mapping[str, Any], caller: FrameType
    ) -> Iterator[_Frames]:
        frames = _Frames(given, ChainMap(caller.f_locals, caller.f_globals))
        if self._lock.locked() and self._frames.may_be_calling():
            raise ValidationError(
                "a stream that a statement reads cannot run SQL in that statement's session; "
                "give it one of its own, with catalog.session()"
            )
        with self._lock:
            self._frames = frames
            usual = self._native.dialect
            self._native.dialect = dialect or usual
            try:
                yield frames
            finally:
                if dialect:
                    self._native.dialect = usual
                frames.forget()
