{{ config(materialized='ephemeral') }}
with known as (select * from {{ ref('varieties') }})
select w.*, known.name as variety from {{ ref('weighed') }} w join known on known.id = w.variety_id
