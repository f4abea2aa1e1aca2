"""One value has many encodings, so no query may answer from a variant's bytes."""

import pytest

from encoded_values import V3, sql


@pytest.fixture
def events(nunatak):
    nunatak.run(
        "sql",
        f"CREATE NAMESPACE db; CREATE TABLE db.t (id INT, v VARIANT, l ARRAY<VARIANT>) {V3};"
        """INSERT INTO db.t (id, v) VALUES (1, '{"k": 1, "n": 300}'),"""
        """ (2, '{"k": 1, "n": 2.5, "items": [1, "a"]}')""",
    )
    return nunatak


def test_functions_that_compare_are_refused(events):
    calls = [
        "max(v.n)",
        "max(v.n) OVER ()",
        "count(DISTINCT v.k)",
        "arg_max(id, v.n)",
        "greatest(v.n, v.k)",
        "list_contains([v.n], v.k)",
        "list_transform([v.n], x -> greatest(x, v.k))",
        "list_transform([[v.n]], l -> list_filter(l, x -> list_contains(l, x)))",
        "list_reduce([v.n, v.k], (a, b) -> least(a, b))",
        "list_max([v.n, v.k])",
    ]

    for call in calls:
        assert "cannot be compared" in events.error("sql", f"SELECT {call} FROM db.t")
    assert "v.items::VARIANT[]" in events.error("sql", "SELECT unnest(v.items) FROM db.t")


def test_functions_that_carry_variants_work(events):
    query = (
        "SELECT count(v), arg_max(v.n, id), list(v.n ORDER BY id), max(v.n::DOUBLE),"
        " count(DISTINCT v.k::INT), (SELECT v.n FROM db.t WHERE id = 1) FROM db.t"
    )

    assert sql(events, query) == [[2, 2.5, [300, 2.5], 300, 1, 300]]
    assert sql(events, "SELECT unnest(v.items::VARIANT[]) FROM db.t") == [[1], ["a"]]


def test_lambdas_carry_variants(events):
    query = "SELECT list_transform([v], x -> x.n), list_first([v.n]) FROM db.t WHERE id = 1"

    assert sql(events, query) == [[[300], 300]]


def test_a_star_is_refused_but_keys_named_as_the_parts_are_found(events):
    events.run("sql", """INSERT INTO db.t (id, v) VALUES (3, '{"value": {"metadata": 5}}')""")
    inner = {"metadata": 5}
    found = {
        "v.value": inner,
        "t.v.value": inner,
        "(v).value": inner,
        "(SELECT v FROM db.t WHERE id = 3).value": inner,
        "v['value']": inner,
        "variant_get(v, '$.value')": inner,
        "v.value.metadata": 5,
        "v['value'].metadata": 5,
        "(v['value']).metadata": 5,
    }

    assert "no columns for .*" in events.error("sql", "SELECT v.* FROM db.t")
    columns = ", ".join(f"{path} AS c{i}" for i, path in enumerate(found))
    assert sql(events, f"SELECT {columns} FROM db.t WHERE id = 3") == [list(found.values())]


def test_net_changes_tell_variants_apart(events):
    events.run("sql", "UPDATE db.t SET v = '7' WHERE id = 1")

    rows = events.json(
        "sql",
        "CALL system.create_changelog_view('db.t', net_changes => true);"
        "SELECT id, v::STRING = '7' AS is_new, _change_type FROM t_changes ORDER BY id",
    )

    assert [list(row.values()) for row in rows[1:]] == [[1, True, "INSERT"], [2, False, "INSERT"]]
