"""Jobs on a Ray cluster of two nodes, where a worker dies in each. test_ray.py runs this."""

import os
import signal
import sys
from pathlib import Path

import pyarrow.compute
import pyarrow.csv
import pytest
import ray
from ray.cluster_utils import Cluster

import nunatak

folder = Path(sys.argv[1])


def die_once(job):
    try:
        (folder / f"{job}.died").touch(exist_ok=False)
    except FileExistsError:
        return
    os.kill(os.getpid(), signal.SIGKILL)


def read_csv(path):
    die_once("load")
    return pyarrow.csv.read_csv(path.removeprefix("file://"))


def shifted(batch):
    die_once("copy")
    return batch.set_column(0, "id", pyarrow.compute.add(batch["id"], 1000))


def ids(table):
    return sorted(table.refresh().scan().to_arrow()["id"].to_pylist())


node = {"num_cpus": 1, "object_store_memory": 100 << 20, "node_ip_address": "127.0.0.1"}
cluster = Cluster(initialize_head=True, head_node_args={**node, "include_dashboard": False})
cluster.add_node(**node)
ray.init(address=cluster.address, _node_ip_address="127.0.0.1")

lake = nunatak.connect(warehouse=folder / "lake")
for number in range(6):
    lines = (f"{i},{i % 3}\n" for i in range(number * 50, number * 50 + 50))
    (folder / f"{number}.csv").write_text("id,part\n" + "".join(lines))
schema = "id long, part long"
lake.load(
    "db.t", folder / "*.csv", schema=schema, partition_by="part", reader=read_csv, executor=ray
)
table = lake.load_table("db.t")
assert (ids(table), len(table.snapshots())) == (list(range(300)), 1)

dataset = table.scan("id < 100").to_ray(partition_bytes=1)
assert sorted(row["id"] for row in dataset.take_all()) == list(range(100))
table.append(dataset.map_batches(shifted, batch_format="pyarrow"))
assert (ids(table), len(table.snapshots())) == ([*range(300), *range(1000, 1100)], 2)

table.maintenance.rewrite_data_files(options={"rewrite-all": True}, executor=ray)
assert len(table.scan().plan_files()) == 3

copy = lake.create_table("db.copy", table.to_ray())
copy.overwrite(table.scan("id >= 1000").to_ray())
assert ids(copy) == list(range(1000, 1100))
nothing = table.scan("id < 0").to_ray()
assert nothing.schema().names == ["id", "part"]
copy.overwrite(nothing, "id > 1000")
assert ids(copy) == [1000]

with pytest.raises(ValueError, match="other"):
    copy.append(ray.data.from_items([{"id": 1, "other": 2}]))
assert ids(copy) == [1000]
ray.shutdown()
cluster.shutdown()
