{{ config(enabled=target.name == 'prod') }}
select count(*) as ships from {{ ref('fleet', v=1) }}
