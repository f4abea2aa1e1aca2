"""What Nunatak raises. Where PyIceberg has the same error, it has the same name."""

__all__ = [
    "AlreadyExistsError",
    "AuthorizationExpiredError",
    "BadRequestError",
    "CancelledError",
    "CommitFailedException",
    "CommitStateUnknownException",
    "CorruptError",
    "ForbiddenError",
    "NamespaceAlreadyExistsError",
    "NamespaceNotEmptyError",
    "NoSuchIcebergTableError",
    "NoSuchIdentifierError",
    "NoSuchNamespaceError",
    "NoSuchPropertyException",
    "NoSuchTableError",
    "NoSuchViewError",
    "NotFoundError",
    "NotInstalledError",
    "NunatakError",
    "OAuthError",
    "RESTError",
    "ResolveError",
    "ServerError",
    "ServiceUnavailableError",
    "SignError",
    "StorageError",
    "TableAlreadyExistsError",
    "UnauthorizedError",
    "UnsupportedError",
    "ValidationError",
    "ValidationException",
    "ViewAlreadyExistsError",
]


class NunatakError(Exception):
    """The base of all the others."""


class ValidationError(NunatakError, ValueError):
    """The request, or the rows that it carries, cannot be accepted."""


class NamespaceNotEmptyError(ValidationError):
    """A namespace can be dropped only once it is empty."""


class NotFoundError(NunatakError, ValueError):
    """There is no such column, snapshot, ref or file."""


class NoSuchNamespaceError(NotFoundError):
    """The catalog has no such namespace."""


class NoSuchTableError(NotFoundError):
    """The catalog has no such table."""


class NoSuchViewError(NotFoundError):
    """The catalog has no such view."""


class AlreadyExistsError(NunatakError, ValueError):
    """The name is taken."""


class NamespaceAlreadyExistsError(AlreadyExistsError):
    """The catalog has such a namespace."""


class TableAlreadyExistsError(AlreadyExistsError):
    """The catalog has a table or a view of that name."""


class ViewAlreadyExistsError(AlreadyExistsError):
    """The catalog has a view or a table of that name."""


class CommitFailedException(NunatakError):
    """A concurrent commit changed what this one relied on. Nothing was committed."""


class CommitStateUnknownException(NunatakError):
    """The commit may have landed. Look at the table before trying it again."""


class ForbiddenError(NunatakError):
    """Storage or the catalog refused, and changed nothing."""


class UnsupportedError(NunatakError, NotImplementedError):
    """A feature that Nunatak lacks; the message names it."""


class CorruptError(NunatakError):
    """A stored file breaks its format, or one of the stated limits."""


class StorageError(NunatakError, OSError):
    """Storage or the catalog failed."""


class CancelledError(NunatakError):
    """Ctrl-C stopped this thread's work too. Nothing was committed."""


# PyIceberg tells more causes apart. Each of its names catches what is raised here for that cause.
AuthorizationExpiredError = OAuthError = SignError = UnauthorizedError = ForbiddenError
BadRequestError = NoSuchIdentifierError = NoSuchPropertyException = ResolveError = ValidationError
ServerError = ServiceUnavailableError = StorageError
NoSuchIcebergTableError = NoSuchTableError
NotInstalledError = UnsupportedError
RESTError = NunatakError
ValidationException = CommitFailedException
