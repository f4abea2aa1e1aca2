"""Runs the native module's tasks on an executor, on Dask or on Ray."""

import os
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, Protocol, TypeAlias

from nunatak import _native
from nunatak._frames import is_dask_frame, stream_of
from nunatak.exceptions import CommitStateUnknownException, NunatakError

if TYPE_CHECKING:
    import pandas as pd

Reader: TypeAlias = Callable[[str], Any]


class Executor(Protocol):
    """Any concurrent.futures executor, a Dask client, or the module ray."""

    def submit(self, function: Any, /, *arguments: Any) -> "Future[Any] | Any": ...


class Callbacks:
    """Keeps what a function raises, since only its message can pass through native code."""

    def __init__(self) -> None:
        self._raised: BaseException | None = None

    def watched(self, function: Callable[..., Any]) -> Callable[..., Any]:
        def call(*arguments: Any) -> Any:
            try:
                return function(*arguments)
            except BaseException as error:
                self._raised = self._raised or error
                raise

        return call

    def executor(self, executor: Any, reader: Reader | None = None) -> Any:
        if executor is None:
            return None
        if executor is sys.modules.get("ray"):
            from nunatak._libraries.ray import RayExecutor

            executor = RayExecutor()
        run = self.watched(lambda tasks: _run_all(executor, tasks, reader))
        return _native.Executor.of(run, _size_of(executor))


@contextmanager
def callbacks() -> Iterator[Callbacks]:
    watch = Callbacks()
    try:
        yield watch
    except CommitStateUnknownException:
        raise
    except NunatakError as error:
        if watch._raised is None:
            raise
        watch._raised.add_note(str(error))
        raise watch._raised from watch._raised.__cause__


def _size_of(executor: Any) -> int:
    if not hasattr(executor, "submit"):
        raise TypeError(
            "an executor is a concurrent.futures.Executor, a Dask client or the module ray"
        )
    client = getattr(executor, "_client", executor)
    if hasattr(client, "nthreads"):
        return max(1, sum(client.nthreads().values()))
    return getattr(executor, "_max_workers", None) or os.cpu_count() or 1


def _run_all(executor: Executor, tasks: list[bytes], reader: Reader | None) -> list[bytes]:
    futures = []
    try:
        for task in tasks:
            futures.append(executor.submit(run_task, task, reader))
        return [future.result() for future in futures]
    finally:
        for future in futures:
            future.cancel()


def run_task(task: bytes, reader: Reader | None) -> bytes:
    return _native.run_task(task, (lambda path: stream_of(reader(path))) if reader else None)


def _write_partition(task: bytes, partition: "pd.DataFrame") -> bytes:
    return run_task(task, lambda _: partition)


def spread_writer(frame: Any, watch: Callbacks) -> tuple[_native.Executor, int]:
    """Runs each task where the part of that number lies, and says how many parts there are."""
    if not is_dask_frame(frame):
        from nunatak._libraries.ray import block_writer

        return block_writer(frame, watch)
    import dask

    def run(tasks: list[bytes]) -> Any:
        write = dask.delayed(_write_partition)
        return dask.compute(*map(write, tasks, frame.to_delayed()))

    return _native.Executor.of(watch.watched(run), frame.npartitions), frame.npartitions


def read_part(part: bytes, columns: list[str] | None = None) -> "pd.DataFrame":
    """With Arrow's types, which are the same in every part, whatever nulls it has."""
    import pandas as pd
    import pyarrow as pa

    from nunatak._rows import own_errors

    with own_errors(_native.read_part(part, columns or [])) as stream:
        frame = pa.table(stream).to_pandas(types_mapper=pd.ArrowDtype)
    return frame if columns is None else frame[columns]
