{% set columns = adapter.get_columns_in_relation(ref('crew')) %}
select {% for column in columns %}{{ column.name }}, {% endfor %}1 as one from {{ ref('crew') }}
