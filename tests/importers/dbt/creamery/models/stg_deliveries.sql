select id, farm_id, litres, grade from {{ source('dairy', 'deliveries') }}
