
{{ config(tags=['finance']) }}
{# One row for each route. #}
with named as (select id, name from {{ ref('routes') }})
select named.name, cast(sum(p.fare) as double) as total
from {{ ref('priced') }} p join named on named.id = p.route_id
group by 1
