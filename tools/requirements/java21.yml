name: nunatak-java21
channels:
  - conda-forge
dependencies:
  - openjdk=21
