{{ config(materialized='incremental', incremental_strategy='insert_overwrite', partition_by='day') }}

select day, count(*) as trips from {{ ref('trips') }} group by day
