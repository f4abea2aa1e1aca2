models:
  - name: revenue
    description: "Each city's fares, in ${currency}"
    config:
      contract: {enforced: true}
    columns:
      - name: city
        description: Where the trip began
        data_type: string
        constraints: [{type: not_null}]
        data_tests: [unique]
      - name: total
        data_type: double
  - name: costly
    columns:
      - name: id
        description: The trip

snapshots:
  - name: fare_history
    relation: ref('trips')
    config: {unique_key: id, strategy: check, check_cols: [fare], hard_deletes: invalidate}
