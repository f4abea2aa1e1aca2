name: nunatak-trino
channels:
  - conda-forge
dependencies:
  - trino-server=434
