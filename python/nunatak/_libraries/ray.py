"""Ray's datasets, in and out, and its tasks as an executor's."""

from collections.abc import Callable, Iterator
from concurrent.futures import Future
from functools import partial
from typing import Any

import pyarrow as pa
import ray
import ray.data
from ray.data.block import BlockAccessor, BlockMetadata

from nunatak import _native
from nunatak._rows import own_errors
from nunatak._workers import Callbacks, run_task

_BYTES_FOR_A_TASK = 512 << 20


def _apply(function: Callable[..., Any], *arguments: Any) -> Any:
    return function(*arguments)


_call = ray.remote(_apply)


class RayExecutor:
    def __init__(self) -> None:
        if not ray.is_initialized():
            raise ValueError("call ray.init() before passing ray as an executor")
        self._max_workers = max(1, int(ray.cluster_resources().get("CPU", 1)))

    def submit(self, function: Any, /, *arguments: Any) -> "Future[Any]":
        future: Future[Any] = _call.remote(function, *arguments).future()
        return future


def _read(part: bytes) -> Iterator[pa.Table]:
    with own_errors(_native.read_part(part, [])) as stream:
        for batch in pa.RecordBatchReader.from_stream(stream):
            yield pa.table(batch)


class _Parts(ray.data.Datasource):  # type: ignore[misc]
    def __init__(self, parts: list[bytes], schema: pa.Schema) -> None:
        super().__init__()
        self._parts, self._schema = parts, schema

    def get_name(self) -> str:
        return "Nunatak"

    def estimate_inmemory_data_size(self) -> None:
        return None

    def get_read_tasks(self, *_arguments: Any, **_options: Any) -> list[ray.data.ReadTask]:
        unknown = BlockMetadata(num_rows=None, size_bytes=None, input_files=None, exec_stats=None)
        return [ray.data.ReadTask(partial(_read, p), unknown, self._schema) for p in self._parts]


def dataset_of(parts: list[bytes], schema: pa.Schema) -> ray.data.Dataset:
    return ray.data.read_datasource(_Parts(parts, schema), override_num_blocks=len(parts))


def _write(task: bytes, *blocks: Any) -> bytes:
    tables = [BlockAccessor.for_block(block).to_arrow() for block in blocks]
    return run_task(task, lambda _: pa.concat_tables(tables, promote_options="permissive"))


def block_writer(dataset: ray.data.Dataset, watch: Callbacks) -> tuple[_native.Executor, int]:
    """Runs a task for each group of blocks, and gives their number. Small blocks share a file."""
    bundles = dataset.materialize().iter_internal_ref_bundles()
    blocks = [
        (ref, facts.size_bytes)
        for bundle in bundles
        for ref, facts in zip(bundle.block_refs, bundle.metadata, strict=True)
        if facts.num_rows
    ]
    most = min(_BYTES_FOR_A_TASK, sum(size for _, size in blocks) / RayExecutor()._max_workers)
    groups: list[list[Any]] = []
    filled = 0
    for ref, size in blocks:
        if not groups or filled >= most:
            groups.append([])
            filled = 0
        groups[-1].append(ref)
        filled += size

    def run(tasks: list[bytes]) -> Any:
        pairs = zip(tasks, groups, strict=True)
        return ray.get([_call.remote(_write, task, *group) for task, group in pairs])

    return _native.Executor.of(watch.watched(run), len(groups)), len(groups)
