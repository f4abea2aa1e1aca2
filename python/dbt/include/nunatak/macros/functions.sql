{#- dbt's cross-database macros, where its defaults are not right for one of the dialects. -#}

{% macro nunatak__current_timestamp() %}now(){% endmacro %}

{#- In the type that the snapshot's times have already, which may be a date. -#}
{% macro nunatak__snapshot_get_time() -%}
  {%- set name = (config.get('snapshot_table_column_names') or get_snapshot_table_column_names()).dbt_valid_to -%}
  {%- set types = adapter.get_columns_in_relation(this) | selectattr('name', 'eq', name) | map(attribute='dtype') -%}
  cast(now() as {{ types | first | default('timestamp') }})
{%- endmacro %}

{% macro nunatak__snapshot_string_as_time(timestamp) -%}
  cast({{ adapter.text_literal(timestamp) }} as timestamp)
{%- endmacro %}

{% macro nunatak__snapshot_hash_arguments(values) -%}
  md5(concat_ws('|'{% for value in values %}, coalesce(cast({{ value }} as string), ''){% endfor %}))
{%- endmacro %}

{% macro nunatak__safe_cast(field, type) %}try_cast({{ field }} as {{ type }}){% endmacro %}

{% macro nunatak__hash(field) %}md5(cast({{ field }} as string)){% endmacro %}

{% macro nunatak__date(year, month, day) %}make_date({{ year }}, {{ month }}, {{ day }}){% endmacro %}

{% macro nunatak__escape_single_quotes(text) -%}
  {{ text | replace("'", "\\'" if adapter.is_spark() else "''") }}
{%- endmacro %}

{% macro nunatak__dateadd(datepart, interval, start) -%}
  {%- if adapter.is_spark() -%}
    timestampadd({{ datepart }}, {{ interval }}, {{ start }})
  {%- else -%}
    ({{ 'timestamp' if modules.re.fullmatch("'[^']*'", start | trim) }} {{ start }} + ({{ interval }}) * interval 1 {{ datepart }})
  {%- endif -%}
{%- endmacro %}

{#- dbt counts the boundaries that lie between the two, and its weeks begin on Sunday. -#}
{% macro nunatak__datediff(first, second, datepart) -%}
  {%- set unit = datepart | lower -%}
  {%- set shift = 1 if unit == 'week' else 0 -%}
  {%- set ends = [] -%}
  {%- for time in (first, second) -%}
    {%- do ends.append(date_trunc(unit, nunatak__dateadd('day', shift, 'cast(' ~ time ~ ' as timestamp)'))) -%}
  {%- endfor -%}
  {%- if adapter.is_spark() -%}
    timestampdiff({{ unit }}, {{ ends | join(', ') }})
  {%- else -%}
    date_diff('{{ unit }}', {{ ends | join(', ') }})
  {%- endif -%}
{%- endmacro %}

{% macro nunatak__split_part(text, delimiter, number) -%}
  split_part({{ text }}, {{ delimiter }}, {{ number }})
{%- endmacro %}

{% macro nunatak__listagg(measure, delimiter, order_by, limit) -%}
  {%- if adapter.is_spark() -%}
    {%- if order_by -%}
      {%- do exceptions.raise_compiler_error("listagg takes no order in Spark's dialect") -%}
    {%- endif -%}
    array_join(slice(collect_list({{ measure }}), 1, {{ limit or 2147483647 }}), {{ delimiter }})
  {%- else -%}
    array_to_string(list_slice(
      list_filter(list({{ measure }} {{ order_by or '' }}), lambda item: item is not null), 1, {{ limit or -1 }}), {{ delimiter }})
  {%- endif -%}
{%- endmacro %}

{% macro nunatak__array_construct(inputs, data_type) -%}
  {%- if inputs -%}
    array({{ inputs | join(', ') }})
  {%- else -%}
    cast(array() as array<{{ data_type }}>)
  {%- endif -%}
{%- endmacro %}

{% macro nunatak__array_concat(first, second) -%}
  {{ 'concat' if adapter.is_spark() else 'list_concat' }}({{ first }}, {{ second }})
{%- endmacro %}
