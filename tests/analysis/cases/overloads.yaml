dropping one overload leaves the others:
  dialect: snowflake
  sql: |
    CREATE FUNCTION f(picks ARRAY) RETURNS int AS 'SELECT max(kg) FROM tree';
    CREATE FUNCTION f(n int) RETURNS int AS 'n';
    DROP FUNCTION f(int)
  edges: [tree.kg > F UNSPECIFIED]
dropping every overload ends the routine:
  dialect: snowflake
  sql: |
    CREATE FUNCTION f(picks ARRAY) RETURNS int AS 'SELECT max(kg) FROM tree';
    CREATE FUNCTION f(n int) RETURNS int AS 'n';
    DROP FUNCTION f(int);
    DROP FUNCTION IF EXISTS f(ARRAY)
