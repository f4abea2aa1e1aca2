"""Times Nunatak beside its peers. Run it with `./dev bench`."""
