"""The adapter that dbt finds for a profile's `type: nunatak`."""

from dbt.adapters.base import AdapterPlugin

from dbt.adapters.nunatak.adapter import NunatakAdapter
from dbt.adapters.nunatak.connections import NunatakCredentials
from dbt.include import nunatak as macros

Plugin = AdapterPlugin(NunatakAdapter, NunatakCredentials, macros.__path__[0])  # type: ignore[arg-type]
