select * from {{ source('farm', 'picks') }}
