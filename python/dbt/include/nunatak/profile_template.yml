fixed:
  type: nunatak
prompts:
  warehouse:
    hint: the folder or bucket of the tables
    default: lake
  schema:
    hint: the namespace that dbt builds in
  threads:
    hint: how many models run at once
    type: int
    default: 2
