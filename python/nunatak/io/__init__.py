"""Files, wherever Nunatak reaches them."""

import io
from typing import TYPE_CHECKING, Any

from nunatak import _native
from nunatak._options import Properties, texts_of
from nunatak._reexports import reexport_all
from nunatak.exceptions import AlreadyExistsError, NotFoundError

if TYPE_CHECKING:
    from nunatak.table import Table

__all__ = [
    "AWS_ACCESS_KEY_ID",
    "AWS_REGION",
    "AWS_SECRET_ACCESS_KEY",
    "AWS_SESSION_TOKEN",
    "PY_IO_IMPL",
    "S3_ACCESS_KEY_ID",
    "S3_ENDPOINT",
    "S3_REGION",
    "S3_SECRET_ACCESS_KEY",
    "S3_SESSION_TOKEN",
    "WAREHOUSE",
    "FileIO",
    "InputFile",
    "OutputFile",
    "load_file_io",
]
reexport_all(__name__)

AWS_ACCESS_KEY_ID = "client.access-key-id"
AWS_REGION = "client.region"
AWS_SECRET_ACCESS_KEY = "client.secret-access-key"
AWS_SESSION_TOKEN = "client.session-token"
PY_IO_IMPL = "py-io-impl"
S3_ACCESS_KEY_ID = "s3.access-key-id"
S3_ENDPOINT = "s3.endpoint"
S3_REGION = "s3.region"
S3_SECRET_ACCESS_KEY = "s3.secret-access-key"
S3_SESSION_TOKEN = "s3.session-token"
WAREHOUSE = "warehouse"


class _Reader(io.RawIOBase):
    def __init__(self, file: _native.InputFile) -> None:
        self._file, self._place = file, 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._place = max(0, offset + (0, self._place, self._file.size)[whence])
        return self._place

    def _take(self, most: int) -> bytes:
        length = min(most, self._file.size - self._place)
        data = self._file.read(self._place, length) if length > 0 else b""
        self._place += len(data)
        return data

    def readall(self) -> bytes:
        return self._take(self._file.size)

    def readinto(self, buffer: Any) -> int:
        data = self._take(len(buffer))
        buffer[: len(data)] = data
        return len(data)


class _Writer(io.BytesIO):
    def __init__(self, file: "OutputFile", overwrite: bool) -> None:
        self._file, self._overwrite = file, overwrite

    def close(self) -> None:
        if self.closed:
            return
        content, storage = self.getvalue(), self._file._storage
        super().close()
        if self._overwrite:
            storage.remove(self._file.location)
        try:
            storage.write(self._file.location, content)
        except AlreadyExistsError as error:
            raise FileExistsError(*error.args) from None

    def __exit__(self, error_type: object, *_: object) -> None:
        # What was cut short must not replace a file.
        (self.close if error_type is None else super().close)()


class _File:
    def __init__(self, location: str, storage: _native.Storage) -> None:
        self.location, self._storage = location, storage

    def _open(self) -> _native.InputFile:
        try:
            return self._storage.open(self.location)
        except NotFoundError as error:
            raise FileNotFoundError(*error.args) from None

    def exists(self) -> bool:
        """Asks the storage."""
        try:
            self._open()
        except FileNotFoundError:
            return False
        return True

    def __len__(self) -> int:
        return self._open().size


class InputFile(_File):
    """A file to read. Its len() is its size."""

    def open(self, seekable: bool = True) -> io.BufferedReader:
        """Its bytes as stored: an encrypted file stays encrypted."""
        return io.BufferedReader(_Reader(self._open()), 1 << 20)


class OutputFile(_File):
    """A file to write."""

    def create(self, overwrite: bool = False) -> io.BytesIO:
        """What is written waits in memory, and is stored at close()."""
        if not overwrite and self.exists():
            raise FileExistsError(f"{self.location} exists; pass overwrite=True to replace it")
        return _Writer(self, overwrite)

    def to_input_file(self) -> InputFile:
        """The same file, to read."""
        return InputFile(self.location, self._storage)


class FileIO:
    """Local files, S3, GCS, Azure and HDFS. A table's has the access that its catalog gave."""

    def __init__(self, properties: Properties | None = None) -> None:
        self._properties = texts_of(properties)
        self._table: Table | None = None
        self._storage = _native.Storage.of_settings(self._properties)

    @classmethod
    def _of(cls, table: "Table") -> "FileIO":
        own = cls.__new__(cls)
        own._table, own._storage = table, _native.Storage.of_table(table._native)
        return own

    def __reduce__(self) -> tuple[Any, ...]:
        return (FileIO._of, (self._table,)) if self._table else (FileIO, (self._properties,))

    def _own_table(self) -> "Table":
        if self._table is None:
            raise TypeError("pass the table's own io, as in snapshot.manifests(table.io)")
        return self._table

    @property
    def properties(self) -> dict[str, str]:
        """What another library needs to reach the files. It may hold secrets."""
        if self._table is None:
            return dict(self._properties)
        return self._storage.settings_for(self._table.location())

    def new_input(self, location: str) -> InputFile:
        """Opens nothing yet."""
        return InputFile(location, self._storage)

    def new_output(self, location: str) -> OutputFile:
        """Creates nothing yet."""
        return OutputFile(location, self._storage)

    def delete(self, location: str | InputFile | OutputFile) -> None:
        """Deletes the file, whether or not a table needs it."""
        file = self.new_input(location if isinstance(location, str) else location.location)
        file._open()
        self._storage.remove(file.location)


def load_file_io(properties: Properties | None = None, location: str | None = None) -> FileIO:
    """One that reaches every kind of location, with these settings."""
    return FileIO(properties)
