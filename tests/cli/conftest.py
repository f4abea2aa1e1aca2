import pytest

pytest.register_assert_rewrite("command")

from command import FIXES_JSONL, TRIPS_CSV, Nunatak  # noqa: E402


def _with_trips(nunatak):
    nunatak.run("load", "city.trips", TRIPS_CSV, "--partition-by", "month(started_at)")
    return nunatak


@pytest.fixture
def nunatak(tmp_path):
    return Nunatak(tmp_path)


@pytest.fixture
def trips(nunatak):
    """city.trips holds the example's eight trips, by month."""
    return _with_trips(nunatak)


@pytest.fixture(scope="session")
def fixed_trips(tmp_path_factory):
    """As `trips`, after an upsert of trips 8 and 9. Tests share it, and must not change it."""
    nunatak = _with_trips(Nunatak(tmp_path_factory.mktemp("fixed")))
    nunatak.run("load", "city.trips", FIXES_JSONL, "--mode", "upsert", "--key", "id")
    return nunatak
