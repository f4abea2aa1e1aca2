"""dbt's own tests of an adapter, in both dialects. A few run always, and the rest are full_size."""

from importlib import import_module

import pytest
from dbt.tests.adapter.incremental import test_incremental_microbatch as microbatch
from dbt.tests.fixtures.project import *  # noqa: F403

pytestmark = pytest.mark.filterwarnings(
    "ignore:Class-scoped fixtures defined as instance", "ignore::pytest.PytestCollectionWarning"
)

ALWAYS = {"SimpleMaterializations", "Incremental", "SnapshotTimestamp"}
# By module of dbt.tests.adapter, without the "Base" that their names begin with.
SUITE = {
    "aliases.test_aliases": "Aliases AliasErrors SameAliasDifferentSchemas",
    "basic.test_adapter_methods": "AdapterMethod",
    "basic.test_base": "SimpleMaterializations",
    "basic.test_empty": "Empty",
    "basic.test_ephemeral": "Ephemeral",
    "basic.test_generic_tests": "GenericTests",
    "basic.test_incremental": "Incremental IncrementalNotSchemaChange IncrementalBadStrategy",
    "basic.test_singular_tests": "SingularTests",
    "basic.test_singular_tests_ephemeral": "SingularTestsEphemeral",
    "basic.test_snapshot_check_cols": "SnapshotCheckCols",
    "basic.test_snapshot_timestamp": "SnapshotTimestamp",
    "basic.test_table_materialization": "TableMaterialization",
    "basic.test_validate_connection": "ValidateConnection",
    "caching.test_caching": "CachingLowercaseModel CachingSelectedSchemaOnly NoPopulateCache",
    "concurrency.test_concurrency": "Concurrency",
    "dbt_show.test_dbt_show": "ShowLimit",
    "empty.test_empty": "TestEmpty",
    "incremental.test_incremental_merge_exclude_columns": "MergeExcludeColumns",
    "incremental.test_incremental_microbatch": "Microbatch",
    "incremental.test_incremental_on_schema_change": "IncrementalOnSchemaChange",
    "incremental.test_incremental_predicates": "IncrementalPredicates",
    "incremental.test_incremental_unique_id": "IncrementalUniqueKey",
    "persist_docs.test_persist_docs": "PersistDocs PersistDocsCommentOnQuotedColumn",
    "query_comment.test_query_comment": "QueryComments",
    "relations.test_changing_relation_type": "ChangeRelationTypeValidator",
    "relations.test_dropping_schema_named": "DropSchemaNamed",
    "simple_seed.test_seed": "TestEmptySeed",
    "simple_snapshot.test_snapshot": "SimpleSnapshot SnapshotCheck",
    "store_test_failures_tests.test_store_test_failures": "StoreTestFailures",
    "unit_testing.test_case_insensitivity": "UnitTestCaseInsensivity",
    "unit_testing.test_invalid_input": "UnitTestInvalidInput",
    "utils.test_any_value": "AnyValue",
    "utils.test_array_append": "ArrayAppend",
    "utils.test_array_concat": "ArrayConcat",
    "utils.test_array_construct": "ArrayConstruct",
    "utils.test_bool_or": "BoolOr",
    "utils.test_cast": "Cast",
    "utils.test_cast_bool_to_text": "CastBoolToText",
    "utils.test_concat": "Concat",
    "utils.test_current_timestamp": "CurrentTimestampAware",
    "utils.test_date": "Date",
    "utils.test_date_spine": "DateSpine",
    "utils.test_date_trunc": "DateTrunc",
    "utils.test_dateadd": "DateAdd",
    "utils.test_datediff": "DateDiff",
    "utils.test_equals": "Equals",
    "utils.test_escape_single_quotes": "EscapeSingleQuotesQuote EscapeSingleQuotesBackslash",
    "utils.test_except": "Except",
    "utils.test_generate_series": "GenerateSeries",
    "utils.test_hash": "Hash",
    "utils.test_intersect": "Intersect",
    "utils.test_last_day": "LastDay",
    "utils.test_length": "Length",
    "utils.test_listagg": "Listagg",
    "utils.test_position": "Position",
    "utils.test_replace": "Replace",
    "utils.test_right": "Right",
    "utils.test_safe_cast": "SafeCast",
    "utils.test_split_part": "SplitPart",
    "utils.test_string_literal": "StringLiteral",
    "utils.test_validate_sql": "ValidateSqlMethod",
}
NOT_IN = {
    "nunatak": {"EscapeSingleQuotesBackslash"},
    "spark": {
        "EscapeSingleQuotesQuote",
        # Their own SQL is not Spark's: it casts to text, or stores text as a date.
        *("Aliases", "SameAliasDifferentSchemas", "IncrementalUniqueKey"),
        "Listagg",  # With an order, which is refused.
    },
}


@pytest.fixture(scope="class")
def dbt_profile_target(request, tmp_path_factory):
    warehouse = str(tmp_path_factory.mktemp("lake"))
    return {"type": "nunatak", "warehouse": warehouse, "dialect": request.cls.dialect, "threads": 4}


@pytest.fixture(scope="class")
def logs_dir(tmp_path_factory):
    """dbt's own would be in the checkout."""
    folder = str(tmp_path_factory.mktemp("logs"))
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("DBT_LOG_PATH", folder)
        yield folder


class WithWholeOffsets:
    """The times in dbt's test of microbatch have PostgreSQL's offset -0."""

    @pytest.fixture(scope="class")
    def input_model_sql(self):
        return microbatch._input_model_sql.replace("-0'", "+00:00'")

    @pytest.fixture(scope="class")
    def insert_two_rows_sql(self, project):
        rows = ", ".join(f"({day}, TIMESTAMP '2020-01-0{day} 00:00:00+00:00')" for day in (4, 5))
        return f"INSERT INTO {project.test_schema}.input_model (id, event_time) VALUES {rows}"


for module, names in SUITE.items():
    for name in names.split():
        base = getattr(import_module(f"dbt.tests.adapter.{module}"), f"Base{name}")
        for dialect in (one for one in NOT_IN if name not in NOT_IN[one]):
            marks = [] if name in ALWAYS and dialect == "nunatak" else [pytest.mark.full_size]
            title = f"Test{name}_{dialect}"
            bases = (WithWholeOffsets, base) if name == "Microbatch" else (base,)
            globals()[title] = type(title, bases, {"dialect": dialect, "pytestmark": marks})
