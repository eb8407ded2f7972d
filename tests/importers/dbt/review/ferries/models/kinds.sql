{{ config(materialized='table', post_hook="update {{ this }} set kind = lower(kind)") }}
select id, kind, '{{ target.name }}' as made_for from {{ ref('tickets') }}
{% if target.name != 'prod' %}
limit 100
{% endif %}
