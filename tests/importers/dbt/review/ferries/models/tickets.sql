select id, route_id, cents, kind, sold_at, desk
from {{ source('raw', 'tickets') }}
where cents > {{ var('min_cents') }}
