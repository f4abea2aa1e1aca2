"""Programs import names from whichever of PyIceberg's modules happens to have them."""

import sys
from importlib import import_module

_HOMES = (
    "types schema expressions expressions.literals transforms partitioning exceptions typedef "
    "table table.sorting table.snapshots table.refs table.metadata table.name_mapping "
    "table.statistics table.update table.update.requests "
    "table.inspect table.maintenance manifest catalog io view"
)


def reexport_all(module: str) -> None:
    """Lets the module give any public name of the package."""

    def find(name: str) -> object:
        for home in _HOMES.split() if name[0].isupper() or "_" in name.strip("_") else ():
            found = import_module(f"nunatak.{home}")
            # One that is still being imported has no __all__ yet, or not all that it lists.
            if name in vars(found).get("__all__", ()) and name in vars(found):
                return vars(found)[name]
        raise AttributeError(f"module {module!r} has no attribute {name!r}")

    vars(sys.modules[module])["__getattr__"] = find
