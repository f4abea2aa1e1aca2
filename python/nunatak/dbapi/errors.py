"""The exceptions of PEP 249, and which of them each of ours becomes."""

import builtins
from collections.abc import Iterator
from contextlib import contextmanager

from nunatak import exceptions

__all__ = [
    "DataError",
    "DatabaseError",
    "Error",
    "IntegrityError",
    "InterfaceError",
    "InternalError",
    "NotSupportedError",
    "OperationalError",
    "ProgrammingError",
    "Warning",
]


class Warning(builtins.Warning):
    """Never raised: warnings go to the logger "nunatak"."""


class Error(exceptions.NunatakError):
    """The base of the others. Its __cause__ is the class of nunatak.exceptions that says more."""


class InterfaceError(Error):
    """The connection or the cursor is closed."""


class DatabaseError(Error):
    """A statement failed."""


class DataError(DatabaseError):
    """Python cannot hold a value, or a stored file is damaged."""


class OperationalError(DatabaseError):
    """Storage or the catalog failed or refused, or a commit conflicted or has no known outcome."""


class IntegrityError(DatabaseError):
    """Never raised: Iceberg enforces no keys."""


class InternalError(DatabaseError):
    """Never raised."""


class ProgrammingError(DatabaseError):
    """The statement, a name in it, or a value that it carries, cannot be accepted."""


class NotSupportedError(DatabaseError):
    """A feature that Nunatak lacks; the message names it."""


_TRANSLATIONS: list[tuple[type[Exception], type[Error]]] = [
    (exceptions.ValidationError, ProgrammingError),
    (exceptions.NotFoundError, ProgrammingError),
    (exceptions.AlreadyExistsError, ProgrammingError),
    (exceptions.UnsupportedError, NotSupportedError),
    (exceptions.CorruptError, DataError),
    (exceptions.NunatakError, OperationalError),
    (TypeError, ProgrammingError),
    (ValueError, DataError),
    (OverflowError, DataError),
]


@contextmanager
def _translated() -> Iterator[None]:
    try:
        yield
    except Error:
        raise
    except Exception as error:
        for ours, theirs in _TRANSLATIONS:
            if isinstance(error, ours):
                raise theirs(str(error)) from error
        raise
