{{ config(materialized='ephemeral') }}
select id, route_id, {{ euros('cents') }} as fare, sold_at from {{ ref('tickets') }}
