select id, km from {{ source('own', 'routes') }} -- after {{ ref('routes') }}
