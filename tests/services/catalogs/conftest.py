"""One server of each kind, started when a test first needs it."""

import pytest

from catalog_user import CatalogUser
from tools.peers.glue import running_glue
from tools.peers.hive import running_hive
from tools.peers.minio import running_minio
from tools.peers.nessie import running_nessie
from tools.peers.postgres import running_postgres
from tools.peers.rest_server import running_rest_server
from tools.peers.unity import running_unity
from tools.serving import serving


@pytest.fixture(scope="session")
def postgres_server():
    with running_postgres() as server:
        yield server


@pytest.fixture(scope="session")
def postgres_settings(postgres_server):
    return {"uri": postgres_server.new_database()}


@pytest.fixture(scope="session")
def hive_settings():
    with running_hive(4) as uri:
        yield {"uri": uri}


@pytest.fixture(scope="session")
def hive2_settings():
    with running_hive(2) as uri:
        yield {"uri": uri}


@pytest.fixture(scope="session")
def hive3_settings():
    with running_hive(3) as uri:
        yield {"uri": uri}


@pytest.fixture(scope="session")
def glue_settings():
    with running_glue() as settings:
        yield settings


@pytest.fixture(scope="session")
def javas_database(postgres_server):
    """A database whose tables Java's JDBC catalog makes, as JDBC spells its URI."""
    who, _, where = postgres_server.new_database().removeprefix("postgresql://").partition("@")
    return "jdbc:postgresql://{}?user={}&password={}".format(where, *who.split(":"))


@pytest.fixture(scope="session")
def rest_settings(tmp_path_factory, javas_database):
    with running_rest_server(tmp_path_factory.mktemp("rest"), javas_database) as uri:
        yield {"uri": uri}


@pytest.fixture(scope="session")
def nessie_settings():
    with running_minio() as store, running_nessie(store) as uri:
        yield {"uri": uri, **store.settings()}


@pytest.fixture(scope="session")
def unity_settings(tmp_path_factory):
    with running_unity(tmp_path_factory.mktemp("unity")) as settings:
        yield settings


@pytest.fixture
def server_settings(tmp_path):
    with serving(tmp_path, "--warehouse", tmp_path / "served") as server:
        yield {"uri": server.url}


@pytest.fixture
def sqlite_settings(tmp_path):
    return {"uri": f"sqlite:///{tmp_path}/catalog.db"}


@pytest.fixture
def user_of(request, tmp_path):
    """Gives a user of that kind of catalog, who has a namespace of their own in it."""
    users = []

    def make(kind, **more):
        settings = request.getfixturevalue(f"{kind}_settings") | more
        if not settings.get("uri", "").startswith("http"):
            settings.setdefault("warehouse", f"file://{tmp_path}/warehouse")
        users.append(CatalogUser(tmp_path, kind.rstrip("23"), settings))
        users[-1].sql("CREATE NAMESPACE $db")
        return users[-1]

    return make
