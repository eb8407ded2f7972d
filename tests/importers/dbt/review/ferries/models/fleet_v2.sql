select 1 as id, 240 as seats
