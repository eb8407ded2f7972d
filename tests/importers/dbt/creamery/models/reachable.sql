{{ config(materialized='ephemeral') }}
select farm_id, name from {{ ref('stg_farms') }} where email is not null
