"""The command, with a SQLite catalog whose warehouse is a new folder of HDFS."""

import os
import uuid
from contextlib import contextmanager
from dataclasses import replace

from command import Nunatak
from faulty_proxy import FaultyProxy


class HdfsLake(Nunatak):
    def __init__(self, folder, hdfs):
        super().__init__(folder)
        self.hdfs = hdfs
        self.path = f"/{uuid.uuid4().hex}"
        self.warehouse = f"hdfs://lake{self.path}"
        self.settings = {"hdfs.retry.min-wait-ms": 1, "hdfs.retry.max-wait-ms": 4}
        self.variables = {
            **{k: v for k, v in os.environ.items() if not k.startswith(("HADOOP_", "KRB5"))},
            "HADOOP_CONF_DIR": str(hdfs.conf),
        }
        self.sql("CREATE NAMESPACE db")

    def start(self, *arguments, **options):
        flags = ["--warehouse", self.warehouse, "--catalog-uri", "sqlite:///catalog.db"]
        flags += [part for key, value in self.settings.items() for part in ("-o", f"{key}={value}")]
        return super().start(*flags, *arguments, **{"env": self.variables} | options)

    def sql(self, statements, *flags):
        return self.json("sql", statements, *flags)

    def put(self, name, content):
        """Gives the new file's location."""
        self.hdfs.put(
            f"{self.path}/{name}", content.encode() if isinstance(content, str) else content
        )
        return f"{self.warehouse}/{name}"

    def get(self, name):
        return self.hdfs.get(f"{self.path}/{name}")

    def names(self):
        return {path.removeprefix(self.path + "/") for path in self.hdfs.paths(self.path)}

    def copy_to(self, name, query="SELECT 1 AS id"):
        return f"COPY ({query}) TO '{self.warehouse}/{name}'"

    def orphan_removal(self, table="db.t", more=""):
        return (
            f"CALL system.remove_orphan_files('{table}', allow_short_retention => true, "
            f"older_than => now() + INTERVAL 2 SECONDS{more})"
        )


@contextmanager
def proxied(lake):
    with (
        FaultyProxy(lake.hdfs.web_urls[0]) as name_node,
        FaultyProxy("http://" + lake.hdfs.ask("data-node")) as data_node,
    ):
        port = data_node.upstream.partition(":")[2]

        def redirect(answer):
            _, _, path = answer.headers.get("location", "").partition(f":{port}/")
            return (
                replace(answer, headers={"location": f"{data_node.url}/{path}"}) if path else answer
            )

        name_node.rule(lambda r: redirect if "op=OPEN" in r.path or "op=CREATE" in r.path else None)
        lake.name_node, lake.data_node = name_node, data_node
        lake.settings["hdfs.endpoint.lake"] = name_node.url
        yield
