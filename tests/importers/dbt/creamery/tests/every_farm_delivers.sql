select farm_id from {{ ref('stg_farms') }} except select farm_id from {{ ref('stg_deliveries') }}
