select id as farm_id, name, email from {{ source('dairy', 'farms') }}
