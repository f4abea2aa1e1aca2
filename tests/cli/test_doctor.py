"""The doctor says what works, and touches nothing but its scratch table."""


def outcomes(done):
    return {
        line[9:].partition(":")[0]: line.split()[0] for line in done.stdout.decode().splitlines()
    }


def test_a_look_creates_nothing(nunatak):
    assert outcomes(nunatak.run("doctor"))["write"] == "skipped"
    assert not nunatak.warehouse.exists()


def test_a_table_that_exists_is_no_scratch_table(nunatak):
    nunatak.run("sql", "CREATE TABLE t AS SELECT 1 AS id")
    before = nunatak.stored_files()
    done = nunatak.attempt("doctor", "--scratch", "default.t")
    assert (done.returncode, outcomes(done)["create a table"]) == (1, "fails")
    assert outcomes(nunatak.run("doctor", "--scratch", "default.x"))["commit rows"] == "works"
    assert nunatak.stored_files() == before


def test_a_failure_names_the_setting_and_no_secret(nunatak):
    settings = ("-o", "token=very-secret", "-o", "rest.client.max-retries=0")
    done = nunatak.attempt("doctor", "--catalog-uri", "http://127.0.0.1:9", *settings)
    assert done.returncode == 1
    assert b"-> check uri" in done.stdout
    assert b"very-secret" not in done.stdout


def test_a_table_whose_files_are_out_of_reach_is_found(nunatak):
    nunatak.run("sql", "CREATE TABLE t AS SELECT 1 AS id")
    next(nunatak.warehouse.rglob("*.parquet")).unlink()
    assert outcomes(nunatak.attempt("doctor"))["read a row"] == "fails"
