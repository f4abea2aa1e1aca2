"""Help, exit codes and suggestions."""

import re

import pytest

COMMANDS = (
    *("load", "scan", "plan", "changes", "sql", "list", "maintain", "check", "copy"),
    *("describe", "history", "rename", "drop", "register"),
)


def test_help_lists_every_command(nunatak):
    text = nunatak.text("--help")
    assert [name for name in COMMANDS if not re.search(rf"^  {name}  ", text, re.M)] == []


@pytest.mark.parametrize("command", COMMANDS)
def test_help_has_an_example_and_fits_the_screen(nunatak, command):
    text = nunatak.text(command, "--help")
    assert f"\n  nunatak {command} " in text.partition("Examples:")[2]
    assert max(map(len, text.splitlines())) <= 100


def test_version(nunatak):
    assert re.fullmatch(r"nunatak \d+\.\d+\.\d+\n", nunatak.text("--version"))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("", "a command is needed"),
        ("sacn a.b", "unknown command 'sacn'; did you mean 'scan'?"),
        ("scan", "TARGET is required"),
        ("scan a.b c.d", "unexpected argument 'c.d'"),
        ("scan a.b --limt 1", "unknown option '--limt'; did you mean '--limit'?"),
        ("scan a.b --limit -1", "--limit: it must be 0 or more"),
        ("scan a.b --format jsno", "did you mean 'json'?"),
        ("scan a.b --where id>", "--where: "),
        ("scan a.b --as-of yesterday", "'yesterday' is not a time"),
        ("scan a.b --snapshot 1 --ref main", "excludes"),
        ("load a.b", "PATH is required"),
        ("load a.b x.csv --key id", "--key needs --mode upsert"),
        ("load a.b x.csv --property secret", "write it as KEY=VALUE"),
        ("drop a.b -o token secret", "write it as KEY=VALUE"),
        ("--memory 12 list", "'12' is not a size"),
        ("--threads 0 list", "it must be 1 or more"),
    ],
)
def test_wrong_usage_exits_with_2(nunatak, arguments, message):
    assert message in nunatak.error(*arguments.split(), code=2)
    assert not nunatak.warehouse.exists()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("scan city.trps", "no table 'city.trps'; did you mean 'city.trips'?"),
        ("scan trips", "did you mean 'city.trips'?"),
        ("scan city.trips.snapshot", "did you mean 'snapshots'?"),
        ("scan city.trips --columns fair", "did you mean 'fare'?"),
        ("scan city.trips --where citty='Oslo'", "did you mean 'city'?"),
        ("scan city.trips --ref mian", "did you mean 'main'?"),
        ("scan city.trips --snapshot 7", "snapshot 7"),
        ("list cty", "did you mean 'city'?"),
        ("drop city.trip", "did you mean 'city.trips'?"),
        ("load city.trips missing.csv", "missing.csv: No such file"),
        ("-o type=dynamodb list", "there is no catalog type 'dynamodb'; the types are sql"),
    ],
)
def test_failure_exits_with_1_and_prints_no_rows(fixed_trips, arguments, message):
    done = fixed_trips.attempt(*arguments.split())
    assert (done.returncode, done.stdout) == (1, b"")
    assert message in done.stderr


@pytest.mark.parametrize("command", [["maintain"], ["register-all", "other"]])
def test_an_empty_name_does_not_mean_every_table(nunatak, command):
    assert "is empty" in nunatak.error(*command, "", code=2)


def test_a_parquet_file_holds_one_result(nunatak):
    done = nunatak.attempt("sql", "SELECT 1; SELECT 2", "--format=parquet")
    assert done.returncode != 0
    assert "holds one result" in done.stderr
    assert done.stdout.count(b"PAR1") == 2


def test_a_file_is_not_taken_for_the_table(nunatak):
    files = [nunatak.file(name, "id\n1\n") for name in ("a.csv", "b.csv")]
    assert "a.csv is a file; name the table first" in nunatak.error("load", *files, code=2)


def test_reading_creates_no_warehouse(nunatak):
    assert nunatak.json("list") == []
    nunatak.error("scan", "a.b")
    assert not nunatak.warehouse.exists()
