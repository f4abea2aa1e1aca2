"""Many ways of reading and writing many shapes of table, each beside its fastest peer."""
