import pyarrow as pa
import pytest

from nunatak.exceptions import ValidationError


@pytest.mark.parametrize("dialect", ["nunatak", "spark"])
def test_parameters_by_name(lake, dialect):
    given = {"id": 1, "text": "'; --", "unused": None}

    def run(text):
        return lake.sql(text, given, dialect=dialect)

    run("CREATE TABLE named AS SELECT :id AS id, $text AS text")
    run("UPDATE named SET id = id + :id WHERE text=:text AND text <> ':id'")
    assert run("SELECT id FROM named").to_pylist() == [{"id": 2}]
    with pytest.raises(ValidationError, match=r"column 8: .* :texts; did you mean 'text'"):
        run("SELECT :texts")
    with pytest.raises(ValidationError, match="given by name"):
        run("SELECT ?")
    with pytest.raises(ValidationError, match="cannot have parameters"):
        run("CREATE VIEW v AS SELECT :id AS id")


def test_other_colons_keep_their_meaning(lake):
    query = "SELECT {'a':n, 'b' :n, 'c': :n} AS s, x:n, [1, 2, 3][1:n] AS l FROM (SELECT 2 AS n)"
    assert lake.sql(query, {"n": 3}).to_pylist() == [
        {"s": {"a": 2, "b": 2, "c": 3}, "x": 2, "l": [1, 2]}
    ]
    with pytest.raises(ValidationError, match="may be a slice"):
        lake.sql("SELECT [1, 2][:n]", {"n": 1})


def test_a_check_sees_the_session_and_leaves_it_as_it_was(lake):
    lake.sql("CREATE TEMP TABLE kept AS SELECT 1 AS id; CREATE MACRO one() AS (FROM kept)")
    lake.sql("CREATE TEMP VIEW shown AS SELECT one() AS id")
    frame = pa.table({"id": [1]})
    script = "INSERT INTO kept FROM shown JOIN frame USING (id); DROP TABLE kept;\nFROM shown"
    [refusal] = lake.check_sql(script, frame=frame)
    assert (refusal.line, refusal.column) == (2, 6)
    assert "there is no table 'default.kept'" in refusal.message
    assert lake.sql("FROM shown").to_pylist() == [{"id": 1}]
    assert lake.session().check('SELECT "a"', dialect="spark") == []
