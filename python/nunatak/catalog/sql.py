"""The class of catalogs whose type is "sql"."""

from nunatak._options import Identifier
from nunatak._reexports import reexport_all
from nunatak.catalog import Catalog

__all__ = ["SqlCatalog"]
reexport_all(__name__)


class SqlCatalog(Catalog):
    """A catalog in SQLite or PostgreSQL, at `uri`."""

    _type = "sql"

    def load_namespace_properties(self, namespace: Identifier) -> dict[str, str]:
        """One with none has the row that marks it, so that the answer is never empty."""
        return super().load_namespace_properties(namespace) or {"exists": "true"}

    def create_tables(self) -> None:
        """Opens the database. The catalog's own tables are created with its first namespace."""
        self.list_namespaces()

    def destroy_tables(self) -> None:
        """Drops every table, view and namespace of this catalog, and deletes no file."""
        self._drop_below(())

    def _drop_below(self, above: tuple[str, ...]) -> None:
        for namespace in self.list_namespaces(above):
            self._drop_below(namespace)
            if not self.namespace_exists(namespace):
                continue
            for table in self.list_tables(namespace):
                self.drop_table(table)
            for view in self.list_views(namespace):
                self.drop_view(view)
            if self.namespace_exists(namespace):
                self.drop_namespace(namespace)
