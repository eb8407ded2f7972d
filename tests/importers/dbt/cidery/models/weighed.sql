{{ config(materialized='ephemeral') }}
select id, variety_id, g / 1000 as kg, picked_at from {{ source('farm', 'picks') }}
