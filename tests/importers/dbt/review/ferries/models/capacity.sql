select sum(seats) as seats from {{ ref('fleet') }}
