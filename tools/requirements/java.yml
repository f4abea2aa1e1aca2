name: nunatak-java
channels:
  - conda-forge
dependencies:
  - openjdk=17
  - maven=3.9
