"""Many ways of reading many shapes of table, each beside its fastest peer."""
