import pytest

pytest.register_assert_rewrite("hdfs_lake")

from hdfs_lake import HdfsLake, proxied  # noqa: E402
from tools.peers.hadoop.hdfs import running_hdfs  # noqa: E402


@pytest.fixture(scope="session")
def hdfs():
    with running_hdfs() as cluster:
        yield cluster


@pytest.fixture
def lake(hdfs, tmp_path):
    """It finds the cluster by HADOOP_CONF_DIR."""
    return HdfsLake(tmp_path, hdfs)


@pytest.fixture
def faulty(lake):
    """It reaches the name node and the data node through a proxy each."""
    with proxied(lake):
        yield lake
