{#- Each model is one commit, with its hooks. A table is replaced in place, so it keeps its history. -#}

{% materialization table, adapter='nunatak' %}
  {% set target = nunatak_begin('table') %}
  {% call statement('main') %}{{ get_create_table_as_sql(false, target, sql) }}{% endcall %}
  {{ return(nunatak_commit(target)) }}
{% endmaterialization %}

{% materialization view, adapter='nunatak' %}
  {% set target = nunatak_begin('view') %}
  {% call statement('main') %}{{ get_create_view_as_sql(target, sql) }}{% endcall %}
  {{ return(nunatak_commit(target)) }}
{% endmaterialization %}

{% materialization incremental, adapter='nunatak' %}
  {% set strategy = config.get('incremental_strategy') or ('merge' if config.get('unique_key') else 'append') %}
  {% set write_rows = adapter.get_incremental_strategy_macro(context, strategy) %}
  {% set old = load_cached_relation(this) %}
  {% set target = nunatak_begin('table') %}

  {% if old is none or old.is_view or should_full_refresh() %}
    {% call statement('main') %}{{ get_create_table_as_sql(false, target, sql) }}{% endcall %}
  {% else %}
    {% if strategy == 'insert_overwrite' and config.get('partition_by') %}
      {% do adapter.check_partitioning(old, nunatak_terms(config.get('partition_by'))) %}
    {% endif %}
    {% set new_rows = make_temp_relation(target) %}
    {% call statement('new_rows') %}{{ get_create_table_as_sql(true, new_rows, sql) }}{% endcall %}
    {% set on_change = incremental_validate_on_schema_change(config.get('on_schema_change')) %}
    {% set columns = process_schema_changes(on_change, new_rows, target) or adapter.get_columns_in_relation(target) %}
    {% set change = write_rows({
      'target_relation': target,
      'temp_relation': new_rows,
      'dest_columns': columns,
      'unique_key': config.get('unique_key'),
      'incremental_predicates': config.get('predicates') or config.get('incremental_predicates'),
    }) %}
    {% call statement('main') %}{{ change }}{% endcall %}
    {% if strategy == 'insert_overwrite' %}
      {% do run_query('reset spark.sql.sources.partitionOverwriteMode') %}
    {% endif %}
  {% endif %}
  {{ return(nunatak_commit(target)) }}
{% endmaterialization %}

{% macro nunatak_begin(kind) %}
  {% do apply_grants(this, config.get('grants'), false) %}
  {% do run_hooks(pre_hooks, inside_transaction=false) %}
  {% set old = load_cached_relation(this) %}
  {% if old is not none and old.type != kind %}
    {% do adapter.drop_relation(old) %}
  {% endif %}
  {% do run_hooks(pre_hooks, inside_transaction=true) %}
  {{ return(this.incorporate(type=kind)) }}
{% endmacro %}

{% macro nunatak_commit(target) %}
  {% do persist_docs(target, model) %}
  {% do run_hooks(post_hooks, inside_transaction=true) %}
  {% do adapter.commit() %}
  {% do run_hooks(post_hooks, inside_transaction=false) %}
  {{ return({'relations': [target]}) }}
{% endmacro %}

{#- Replaces the partitions that there are new rows for. -#}
{% macro nunatak__get_incremental_insert_overwrite_sql(given) %}
  {% set columns = given.dest_columns | map(attribute='quoted') | join(', ') %}
  set spark.sql.sources.partitionOverwriteMode = dynamic;
  insert overwrite {{ given.target_relation }} ({{ columns }})
  select {{ columns }} from {{ given.temp_relation }}
{% endmacro %}

{#- Replaces the rows of the batch's span of time. -#}
{% macro nunatak__get_incremental_microbatch_sql(given) %}
  {% set columns = given.dest_columns | map(attribute='quoted') | join(', ') %}
  {% set time = config.get('event_time') %}
  delete from {{ given.target_relation }}
  where {{ time }} >= cast('{{ model.batch.event_time_start }}' as timestamp_ltz)
    and {{ time }} < cast('{{ model.batch.event_time_end }}' as timestamp_ltz);
  insert into {{ given.target_relation }} ({{ columns }})
  select {{ columns }} from {{ given.temp_relation }}
{% endmacro %}
