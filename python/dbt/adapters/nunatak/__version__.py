"""dbt looks here for the adapter's version."""

from nunatak import __version__

version = __version__
