"""The class of catalogs whose type is "rest"."""

from nunatak._reexports import reexport_all
from nunatak.catalog import Catalog

__all__ = ["RestCatalog"]
reexport_all(__name__)


class RestCatalog(Catalog):
    """A REST catalog, at `uri`."""

    _type = "rest"
