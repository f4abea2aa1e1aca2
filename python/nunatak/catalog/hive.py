"""The class of catalogs whose type is "hive"."""

from nunatak._reexports import reexport_all
from nunatak.catalog import Catalog

__all__ = ["HiveCatalog"]
reexport_all(__name__)


class HiveCatalog(Catalog):
    """A Hive metastore, at a `uri` such as "thrift://host:9083"."""

    _type = "hive"
