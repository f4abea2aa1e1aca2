name: dbt_nunatak
version: 1.0.0
config-version: 2
macro-paths: [macros]
