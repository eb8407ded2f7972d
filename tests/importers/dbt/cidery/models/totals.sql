{{ config(materialized='table', alias='variety_totals', tags=['finance']) }}
select variety, sum(kg) as kg from {{ ref('named') }} group by 1 -- one row a variety
