"""The class of catalogs whose type is "glue"."""

from nunatak._reexports import reexport_all
from nunatak.catalog import Catalog

__all__ = ["GlueCatalog"]
reexport_all(__name__)


class GlueCatalog(Catalog):
    """AWS Glue's catalog."""

    _type = "glue"
