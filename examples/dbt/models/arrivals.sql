{{ config(materialized='incremental', partition_by='month(day)') }}

select id, day from {{ ref('trips') }}
{% if is_incremental() %} where id > (select max(id) from {{ this }}) {% endif %}
