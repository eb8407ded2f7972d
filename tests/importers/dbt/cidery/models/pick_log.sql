{{ config(materialized='incremental', unique_key='id') }}
select id, kg, picked_at from {{ ref('weighed') }}
{% if is_incremental() %}
where picked_at > (select max(picked_at) from {{ this }})
{% endif %}
