{#- The statements that make, change and drop tables and views. -#}

{% macro nunatak_terms(given) -%}
  {{ given if given is string else given | join(', ') }}
{%- endmacro %}

{% macro nunatak_table_clauses() -%}
  {%- if config.get('partition_by') %} partitioned by ({{ nunatak_terms(config.get('partition_by')) }}){% endif %}
  {%- if config.get('sort_by') %} ordered by ({{ nunatak_terms(config.get('sort_by')) }}){% endif %}
  {%- if config.get('table_properties') %} tblproperties (
    {%- for key, value in config.get('table_properties').items() -%}
      {{ adapter.text_literal(key) }} = {{ adapter.text_literal(value) }}{{ ', ' if not loop.last }}
    {%- endfor -%}
  ){% endif %}
{%- endmacro %}

{% macro nunatak__create_table_as(temporary, relation, sql) -%}
  {{ config.get('sql_header') or '' }}
  {% set has_contract = config.get('contract').enforced %}
  {% if has_contract %}{{ get_assert_columns_equivalent(sql) }}{% endif %}
  {% if temporary %}
    create or replace temporary table {{ relation.include(database=false, schema=false) }}
  {% else %}
    create or replace table {{ relation }}
    {{ get_table_columns_and_constraints() if has_contract }} {{ nunatak_table_clauses() }}
  {% endif %}
  as (
    {{ get_select_subquery(sql) if has_contract else sql }}
  )
{%- endmacro %}

{% macro nunatak__create_view_as(relation, sql) -%}
  {{ config.get('sql_header') or '' }}
  {% if config.get('contract').enforced %}{{ get_assert_columns_equivalent(sql) }}{% endif %}
  create or replace view {{ relation }} as (
    {{ sql }}
  )
{%- endmacro %}

{#- A temporary table has a bare name, and ends with its model's session. -#}
{% macro nunatak__make_temp_relation(base_relation, suffix) %}
  {{ return(api.Relation.create(identifier=base_relation.identifier ~ suffix, type='table')) }}
{% endmacro %}

{% macro nunatak__drop_relation(relation) -%}
  {% if relation.schema %}
    {% do run_query('drop ' ~ ('view' if relation.is_view else 'table') ~ ' if exists ' ~ relation.render()) %}
  {% endif %}
{%- endmacro %}

{% macro nunatak__rename_relation(from_relation, to_relation) -%}
  {% call statement('rename_relation') -%}
    alter {{ 'view' if from_relation.is_view else 'table' }} {{ from_relation.render() }} rename to {{ to_relation.render() }}
  {%- endcall %}
{%- endmacro %}

{% macro nunatak__alter_relation_add_remove_columns(relation, add_columns, remove_columns) %}
  {% for column in add_columns or [] %}
    {% do run_query('alter table ' ~ relation.render() ~ ' add column ' ~ column.quoted ~ ' ' ~ column.data_type) %}
  {% endfor %}
  {% for column in remove_columns or [] %}
    {% do run_query('alter table ' ~ relation.render() ~ ' drop column ' ~ column.quoted) %}
  {% endfor %}
{% endmacro %}

{#- Iceberg widens a type in place. Any other change writes the table anew. -#}
{% macro nunatak__alter_column_type(relation, column_name, new_column_type) -%}
  {% set old = adapter.get_columns_in_relation(relation) | selectattr('name', 'eq', column_name) | map(attribute='dtype') | first %}
  {% set widens = (old, new_column_type | lower) in [('int', 'bigint'), ('float', 'double')] %}
  {% call statement('alter_column_type') -%}
    alter table {{ relation.render() }} {{ 'alter' if widens else 'rewrite' }}
    column {{ adapter.quote(column_name) }} {{ 'type' if widens else 'as' }} {{ new_column_type }}
  {%- endcall %}
{%- endmacro %}

{% macro nunatak__alter_relation_comment(relation, comment) -%}
  comment on {{ 'view' if relation.is_view else 'table' }} {{ relation.render() }} is {{ adapter.text_literal(comment) }}
{%- endmacro %}

{% macro nunatak__alter_column_comment(relation, columns) -%}
  {% for name, column in columns.items() %}
    comment on column {{ relation.render() }}.{{ adapter.quote(name) }} is {{ adapter.text_literal(column.description) }};
  {% endfor %}
{%- endmacro %}

{% macro nunatak__apply_grants(relation, grant_config, should_revoke) %}
  {% if grant_config %}
    {% do exceptions.raise_compiler_error("Nunatak has no grants; give access in the catalog's server") %}
  {% endif %}
{% endmacro %}
