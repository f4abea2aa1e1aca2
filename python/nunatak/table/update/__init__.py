"""Changes to a table's definition and refs. Each takes effect at commit(), or after a `with`."""

from nunatak._reexports import reexport_all
from nunatak.table.update.schema import UpdateSchema
from nunatak.table.update.snapshot import ManageSnapshots
from nunatak.table.update.sorting import UpdateSortOrder
from nunatak.table.update.spec import UpdateSpec
from nunatak.table.update.statistics import UpdateStatistics

__all__ = ["ManageSnapshots", "UpdateSchema", "UpdateSortOrder", "UpdateSpec", "UpdateStatistics"]
reexport_all(__name__)
