"""A load's jobs only leave their files. Completing it commits them all, with dlt's record of it."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from dlt.common.configuration.container import Container
from dlt.common.destination import DestinationCapabilitiesContext, PreparedTableSchema
from dlt.common.destination.client import LoadJob, RunnableLoadJob
from dlt.common.destination.exceptions import DestinationTerminalException
from dlt.common.destination.utils import resolve_merge_strategy
from dlt.common.schema import Schema
from dlt.common.schema.typing import TColumnSchema, TColumnType
from dlt.common.schema.utils import get_nested_tables, get_root_table, has_table_seen_data
from dlt.common.storages.load_package import LoadPackageStateInjectableContext
from dlt.destinations.job_client_impl import SqlJobClientBase

from nunatak._options import quoted
from nunatak.dlt._configuration import Configuration
from nunatak.dlt._sql import SqlClient
from nunatak.dlt._statements import Chain

_LACKING_HINTS = {
    "x-merge-source-filter": "source_filter",
    "x-merge-destination-scope": "destination_scope",
    "x-merge-skip-unchanged-rows": "skip_unchanged_rows",
    "x-iceberg-partition": "iceberg_adapter's partitioning",
}


class _Job(RunnableLoadJob):
    def run(self) -> None:
        """Nothing, but that wakes dlt's loader, which sleeps a second if a job is born finished."""


def _files_of(load_id: str) -> dict[str, list[str]]:
    packages = Container()[LoadPackageStateInjectableContext].storage
    files = defaultdict(list)
    for state, job in packages.list_all_jobs_with_states(load_id):
        if state != "completed_jobs":
            raise DestinationTerminalException(f"{job.file_name()} was not loaded, so nothing is")
        path = packages.get_job_file_path(load_id, state, job.file_name())
        files[job.table_name].append(packages.storage.make_full_path(path))
    return dict(files)


class JobClient(SqlJobClientBase):
    def __init__(
        self, schema: Schema, config: Configuration, capabilities: DestinationCapabilitiesContext
    ) -> None:
        dataset = config.normalize_dataset_name(schema)
        super().__init__(schema, config, SqlClient(dataset, config, capabilities))
        self.type_mapper = capabilities.get_type_mapper()

    def _from_db_type(self, db_type: str, precision: int | None, scale: int | None) -> TColumnType:
        return self.type_mapper.from_destination_type(db_type, precision, scale)

    def verify_schema(self, only_tables: Any = None, new_jobs: Any = None) -> Any:
        tables = super().verify_schema(only_tables, new_jobs)
        for table in tables:
            for hint, feature in _LACKING_HINTS.items():
                if table.get(hint):
                    raise DestinationTerminalException(f"{table['name']}: Nunatak lacks {feature}")
        return tables

    def _get_table_update_sql(
        self, table_name: str, new_columns: Sequence[TColumnSchema], generate_alter: bool
    ) -> list[str]:
        if generate_alter:  # The rows that are there have no value for a new column.
            optional: list[TColumnSchema] = [{**one, "nullable": True} for one in new_columns]
            return super()._get_table_update_sql(table_name, optional, True)
        (create,) = super()._get_table_update_sql(table_name, new_columns, False)
        for hint, clause in {"partition": "PARTITIONED BY", "sort": "ORDERED BY"}.items():
            if names := [quoted(str(one["name"])) for one in new_columns if one.get(hint)]:
                create += f" {clause} ({', '.join(names)})"
        return [create]

    def drop_storage(self) -> None:
        self.sql_client.drop_dataset()

    def create_load_job(
        self, table: PreparedTableSchema, file_path: str, load_id: str, restore: bool = False
    ) -> LoadJob:
        return _Job(file_path)

    def _create_merge_followup_jobs(self, table_chain: Any) -> list[Any]:
        return []

    _create_replace_followup_jobs = _create_merge_followup_jobs

    def complete_load(self, load_id: str) -> None:
        files = _files_of(load_id)
        roots = {str(get_root_table(self.schema.tables, name)["name"]) for name in files}
        with self.sql_client.begin_transaction():
            if self._has_loaded(load_id):  # The process died before it could note that.
                return
            for root in sorted(roots):
                tables = [
                    self.prepare_load_table(str(table["name"]))
                    for table in get_nested_tables(self.schema.tables, root)
                    if has_table_seen_data(table) or table["name"] in files
                ]
                chain = Chain(tables, files, self.sql_client.make_qualified_table_name)
                for statement in self._statements(chain, tables[0]):
                    self.sql_client.execute_sql(statement, **chain.parameters)
            super().complete_load(load_id)

    def _has_loaded(self, load_id: str) -> bool:
        loads = self.sql_client.make_qualified_table_name(self.schema.loads_table_name)
        (column,) = self._norm_and_escape_columns("load_id")
        return bool(self.sql_client.execute_sql(f"FROM {loads} WHERE {column} = %s", load_id))

    def _statements(self, chain: Chain, root: Any) -> Iterator[str]:
        if root["write_disposition"] == "merge":
            strategy = resolve_merge_strategy(self.schema.tables, root, self.capabilities)
            return chain.merge(uses_merge_key=strategy == "delete-insert")
        return chain.replace() if root["write_disposition"] == "replace" else chain.append()
