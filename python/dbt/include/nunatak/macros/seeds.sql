{#- A seed is emptied, or replaced, and filled in one commit. -#}

{% macro nunatak__create_csv_table(model, agate_table) %}
  {% set types = model.config.get('column_types', {}) %}
  {% set definition %}
    create or replace table {{ this.render() }} (
      {%- for name in agate_table.column_names %}
      {{ adapter.quote(name) }} {{ types.get(name) or adapter.convert_type(agate_table, loop.index0) }}{{ ',' if not loop.last }}
      {%- endfor %}
    ) {{ nunatak_table_clauses() }}
  {% endset %}
  {% call statement('create_seed') %}{{ definition }}{% endcall %}
  {{ return(definition) }}
{% endmacro %}

{% macro nunatak__reset_csv_table(model, full_refresh, old_relation, agate_table) %}
  {% if full_refresh %}
    {{ return(create_csv_table(model, agate_table)) }}
  {% endif %}
  {{ return(default__reset_csv_table(model, false, old_relation, agate_table)) }}
{% endmacro %}

{% macro nunatak__load_csv_rows(model, agate_table) %}
  {% set insert %}
    insert into {{ this.render() }} ({{ get_quoted_csv(agate_table.column_names) }})
    values ({{ (['?'] * agate_table.column_names | length) | join(', ') }})
  {% endset %}
  {% do adapter.insert_seed(insert, agate_table) %}
  {{ return(insert) }}
{% endmacro %}
