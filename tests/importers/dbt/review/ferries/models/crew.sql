select 1 as id, 'Ada' as name, date '2024-01-01' as joined_on, 3 as trips
