"""Apache Iceberg with no JVM.

>>> lake = nunatak.connect(warehouse="lake")
>>> lake.load("city.trips", "trips.csv")
>>> lake.sql("SELECT city, sum(fare) FROM city.trips GROUP BY city").to_pandas()

The everyday calls and modules have PyIceberg's names.
"""

from nunatak._libraries import polars_calls as _polars_calls
from nunatak._native import version as __version__
from nunatak.catalog import Catalog, connect, load_catalog
from nunatak.exceptions import NunatakError
from nunatak.table import Table

__all__ = ["Catalog", "NunatakError", "Table", "__version__", "connect", "load_catalog"]

_polars_calls.extend_polars()
