{{ config(materialized='table') }}
select farm_id, name, sum(litres) as litres
from {{ ref('reachable') }} join {{ ref('stg_deliveries') }} using (farm_id)
group by farm_id, name
