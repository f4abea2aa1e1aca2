{{ config(materialized='table', table_properties={'write.parquet.compression-codec': 'snappy'}) }}

select city, sum(fare) as total from {{ ref('latest') }} group by city
