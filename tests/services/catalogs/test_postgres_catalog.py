"""What is particular to PostgreSQL."""

from concurrent.futures import ThreadPoolExecutor

from cutting_proxy import CuttingProxy
from tools.peers.postgres import PASSWORD


def _database(user):
    return user.settings["uri"].rpartition("/")[2]


def test_javas_jdbc_catalog_shares_tables_and_views(user_of, javas_database):
    java = user_of("rest")
    ours = java.but({"uri": javas_database, "warehouse": "warehouse"})
    java.sql("CREATE TABLE $db.a AS SELECT 1 AS id; CREATE VIEW $db.v AS FROM $db.a")
    ours.sql("INSERT INTO $db.a VALUES (2); CREATE TABLE $db.b AS FROM $db.v")
    ours.sql("CREATE VIEW $db.w AS FROM $db.b")
    java.sql("INSERT INTO $db.b VALUES (3)")
    assert java.listed() == ours.listed() == {"a": "table", "b": "table", "v": "view", "w": "view"}
    assert java.sql("FROM $db.w ORDER BY id") == [{"id": 1}, {"id": 2}, {"id": 3}]
    assert ours.ids("$db.b") == [1, 2, 3]


def test_first_writers_race_to_create_the_catalogs_tables(user_of, postgres_server):
    user = user_of("postgres").but({"uri": postgres_server.new_database()})
    assert user.json("list") == []
    with ThreadPoolExecutor(4) as writers:
        list(writers.map(lambda i: user.run("load", "a.t", "-", stdin=b"id\n%d\n" % i), range(4)))
    assert user.ids("a.t") == [0, 1, 2, 3]


def test_names_are_told_apart_whatever_the_collation(user_of):
    user = user_of("postgres")
    user.sql('CREATE NAMESPACE $db_a.b; CREATE NAMESPACE "$db-x"; DROP NAMESPACE $db')
    assert user.described("$db_a")["namespaces"] == [f"{user.db}_a.b"]
    for lookalike in ("$db", "$db__", "$db_A", "$db%"):
        assert "no namespace" in user.error("list", lookalike)


def test_a_session_outlives_its_connections(user_of, postgres_server):
    user = user_of("postgres")

    def end_sessions():
        postgres_server.execute(
            "SELECT pg_terminate_backend(pid, 10000) FROM pg_stat_activity "
            "WHERE application_name = 'nunatak'"
        )

    with CuttingProxy(user.port, b"INSERT INTO", meanwhile=end_sessions, cuts=False) as proxy:
        user.through(proxy.port).sql("CREATE TABLE $db.t (id INT); INSERT INTO $db.t VALUES (1)")
    assert user.ids("$db.t") == [1]


def test_a_connection_that_has_turned_read_only_is_replaced(user_of, postgres_server):
    user = user_of("postgres")
    user.sql("CREATE TABLE $db.t (id INT)")
    setting = f"ALTER DATABASE {_database(user)} SET default_transaction_read_only = "
    postgres_server.execute(setting + "on")
    try:
        assert "read-only" in user.refusal("INSERT INTO $db.t VALUES (1)")

        # A session keeps the setting that it began with, as if its server had become a replica.
        def promote():
            postgres_server.execute(setting + "off")

        with CuttingProxy(user.port, b"SELECT", meanwhile=promote, cuts=False) as proxy:
            user.through(proxy.port).sql("INSERT INTO $db.t VALUES (2)")
    finally:
        postgres_server.execute(setting + "off")
    assert user.ids("$db.t") == [2]


def test_a_reader_needs_no_right_to_write_and_is_refused_cleanly(user_of, postgres_server):
    user = user_of("postgres")
    user.sql("CREATE TABLE $db.t AS SELECT 1 AS id")
    postgres_server.execute(
        "CREATE ROLE reader LOGIN PASSWORD 'a/b@c ?'; "
        "GRANT SELECT ON ALL TABLES IN SCHEMA public TO reader",
        _database(user),
    )
    uri = f"postgresql+psycopg2://reader:a/b%40c%20%3F@127.0.0.1:{user.port}/{_database(user)}"
    reader = user.but({"uri": uri})
    before = user.stored_files()
    assert "permission denied" in reader.refusal("INSERT INTO $db.t VALUES (2)")
    assert (reader.ids("$db.t"), user.stored_files()) == ([1], before)


def test_a_value_past_its_columns_limit_changes_nothing(user_of):
    user = user_of("postgres")
    change = f"ALTER NAMESPACE $db SET PROPERTIES ('a' = 'x', 'b' = '{'x' * 1001}')"
    assert "too long" in user.refusal(change)
    assert user.described("$db")["properties"] == {}


def test_a_wrong_password_is_reported_and_not_repeated(user_of):
    user = user_of("postgres")
    said = user.but({"uri": user.settings["uri"].replace(PASSWORD, "hunter2")}).error("list")
    assert "authentication failed" in said
    assert "hunter2" not in said


def test_a_setting_of_security_is_obeyed_or_refused(user_of):
    user = user_of("postgres")
    assert "SSL" in user.but({"jdbc.sslmode": "require"}).error("list")
    assert "certificate" in user.but({"jdbc.ssl": "true"}).error("list").replace(
        "SSL", "certificate"
    )
    assert "jdbc.sslfactory" in user.but({"jdbc.sslfactory": "my.Factory"}).error("list")
    assert user.but({"jdbc.sslmode": "disable", "jdbc.defaultRowFetchSize": "9"}).listed() == {}


def test_javas_setting_picks_the_schema(user_of, postgres_server):
    user = user_of("postgres", uri=postgres_server.new_database())
    user.sql("CREATE TABLE $db.t (id INT)")
    postgres_server.execute("ALTER SCHEMA public RENAME TO elsewhere", _database(user))
    assert user.but({"jdbc.currentSchema": "elsewhere"}).sql("FROM $db.t") == []
    user.error("scan", f"{user.db}.t")
