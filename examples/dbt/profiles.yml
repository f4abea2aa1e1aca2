city:
  target: dev
  outputs:
    dev:
      type: nunatak
      warehouse: lake
      schema: city
      dialect: "{{ env_var('DIALECT', 'nunatak') }}"
      threads: 2
