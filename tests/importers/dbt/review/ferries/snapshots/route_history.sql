{% snapshot route_history %}
{{ config(strategy='check', unique_key='id', check_cols=['name']) }}
select id, name from {{ ref('routes') }}
{% endsnapshot %}
