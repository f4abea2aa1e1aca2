import pytest

from engines.library import running_library
from spark_dialect.both_engines import BothEngines
from tools.peers.spark import session_on


@pytest.fixture
def both(spark, tmp_path):
    """Each has a session and a warehouse of its own."""
    (tmp_path / "theirs").mkdir()
    with running_library(tmp_path / "ours") as library:
        library.sql("SET dialect = 'spark'")
        yield BothEngines(session_on(spark.session, tmp_path / "theirs", with_views=True), library)
