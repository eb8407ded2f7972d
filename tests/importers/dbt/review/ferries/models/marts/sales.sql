{{ config(materialized='incremental', unique_key='id') }}
select id, fare, '{{ run_started_at }}' as built_at, '{{ invocation_id }}' as run
from {{ ref('priced') }}
{% if is_incremental() %}
where sold_at > current_date - {{ var('lookback') }} and id not in (select id from {{ this }})
{% endif %}
