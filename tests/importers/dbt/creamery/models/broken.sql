select cast(name as integer) as n from {{ ref('stg_farms') }}
{{ config(materialized='table') }}
