"""Checks of scripts, and transactions that change names, on catalogs in servers."""

import pytest

SWAP = """BEGIN; CREATE TABLE $db.fresh AS SELECT 2 AS id;
    ALTER TABLE $db.t RENAME TO old; ALTER TABLE $db.fresh RENAME TO t;
    CREATE VIEW $db.v AS FROM $db.t; COMMIT"""


@pytest.mark.parametrize("kind", ["postgres", "rest", "glue"])
def test_a_check_foretells_whether_names_change_in_a_transaction(user_of, kind):
    user = user_of(kind)
    user.sql("CREATE TABLE $db.t AS SELECT 1 AS id")
    before = user.described("$db.t")
    user.run("sql", "--check", "DELETE FROM $db.t; DROP TABLE $db.t PURGE; DROP NAMESPACE $db")
    checked = user.attempt("sql", "--check", SWAP)
    assert (user.listed(), user.described("$db.t")) == ({"t": "table"}, before)
    columns = "SELECT column_name FROM information_schema.columns WHERE table_schema = '$db'"
    assert user.sql(columns) == [{"column_name": "id"}]
    if kind == "postgres":
        assert checked.returncode == 0
        assert user.sql(SWAP + "; FROM $db.v") == [{"id": 2}]
        assert user.listed() == {"old": "table", "t": "table", "v": "view"}
    else:
        assert b"only in a SQL catalog" in checked.stdout
        assert "only in a SQL catalog" in user.refusal(SWAP)
        assert user.listed() == {"t": "table"}
