"""The destination's settings, which dlt also looks for in its files and the environment."""

from dataclasses import field
from typing import Annotated

from dlt.common.configuration import NotResolved, configspec
from dlt.common.destination.client import DestinationClientDwhConfiguration
from dlt.common.typing import SecretSentinel

from nunatak.catalog import Catalog, connect


@configspec
class Configuration(DestinationClientDwhConfiguration):
    destination_type: Annotated[str, NotResolved()] = field(
        default="nunatak", init=False, repr=False, compare=False
    )
    warehouse: str | None = None
    name: str | None = None
    uri: Annotated[str | None, SecretSentinel] = None
    properties: Annotated[dict[str, str] | None, SecretSentinel] = None
    memory_bytes: int | None = None
    threads: int | None = None

    def connect(self) -> Catalog:
        return connect(
            self.warehouse,
            name=self.name,
            uri=self.uri,
            properties=self.properties,
            memory_bytes=self.memory_bytes,
            threads=self.threads,
        )

    def data_location(self) -> str:
        catalog = self.connect()
        shown = catalog.properties  # Its secrets are masked.
        return " ".join([catalog.name, *(shown[k] for k in ("uri", "warehouse") if k in shown)])

    def __str__(self) -> str:
        return self.data_location()
