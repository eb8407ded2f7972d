an argument reaches the table that the function writes:
  sql: |
    CREATE FUNCTION enqueue(a int) RETURNS void LANGUAGE sql AS $$ INSERT INTO box (w) VALUES (a) $$;
    CREATE PROCEDURE send() LANGUAGE plpgsql AS $$ DECLARE r record;
    BEGIN FOR r IN SELECT kg FROM tree LOOP PERFORM enqueue(r.kg); END LOOP; END $$;
  edges: [enqueue > send, tree.kg > box.w IDENTITY, tree.kg > send UNSPECIFIED]
a result comes from what the function selects, and the argument only chooses it:
  sql: |
    CREATE VIEW v AS SELECT kg_of(id) AS w FROM plot;
    CREATE FUNCTION kg_of(i int) RETURNS int LANGUAGE sql AS $$ SELECT kg FROM tree WHERE id = i $$;
  edges: [kg_of > v, plot.id > v FILTER, tree.id > kg_of FILTER, tree.id > v FILTER, tree.kg > kg_of UNSPECIFIED,
    tree.kg > v.w IDENTITY]
the callers of one function are kept apart:
  sql: |
    CREATE FUNCTION clean(int, int) RETURNS int LANGUAGE sql RETURN abs($2);
    CREATE VIEW v AS SELECT clean(id, kg) AS w FROM tree;
    CREATE VIEW u AS SELECT clean(0, clean(0, id)) AS n FROM plot;
  edges: [clean > u, clean > v, plot.id > u.n TRANSFORMATION, tree.kg > v.w TRANSFORMATION]
named and default arguments, and a condition:
  sql: |
    CREATE FUNCTION pick(a int, b int DEFAULT 0, c int = 0) RETURNS int LANGUAGE plpgsql AS $$
    BEGIN IF a > 0 THEN RETURN pick.b; END IF; RETURN 0; END $$;
    CREATE VIEW v AS SELECT pick(b => kg, a := id) AS w, pick(id, c => plot_id) AS n FROM tree;
  edges: [pick > v, tree.id > v.n CONDITIONAL, tree.id > v.w CONDITIONAL, tree.kg > v.w IDENTITY]
overloads are told apart by number and type:
  sql: |
    CREATE FUNCTION f(a int) RETURNS int AS 'SELECT a' LANGUAGE sql;
    CREATE FUNCTION f(a boolean) RETURNS int AS 'SELECT max(kg) FROM tree' LANGUAGE sql;
    CREATE FUNCTION f(a int, VARIADIC b int[]) RETURNS int AS 'SELECT b[1]' LANGUAGE sql;
    CREATE VIEW v AS SELECT f(id) AS x, f(is_open) AS y, f(1, 2, id) AS z FROM plot;
  edges: [f > v, plot.id > v.x IDENTITY, plot.id > v.z TRANSFORMATION, tree.kg > f UNSPECIFIED,
    tree.kg > v.y AGGREGATION]
a view calls the last definition, and a statement the one before it:
  sql: |
    CREATE FUNCTION f(a int, b int) RETURNS int AS 'SELECT a' LANGUAGE sql;
    CREATE VIEW v AS SELECT f(id, kg) AS w FROM tree;
    CREATE TABLE t AS SELECT f(id, kg) AS w FROM tree;
    CREATE OR REPLACE FUNCTION f(a int4, b integer) RETURNS int AS 'SELECT b' LANGUAGE sql;
  edges: [f > t, f > v, tree.id > t.w IDENTITY, tree.kg > v.w IDENTITY]
a row is passed and returned:
  sql: |
    CREATE FUNCTION weight(x tree) RETURNS int AS 'SELECT x.kg + ($1).plot_id' LANGUAGE sql;
    CREATE FUNCTION same(x tree) RETURNS tree AS $$ DECLARE y tree%ROWTYPE; BEGIN y := x; RETURN y; END $$ LANGUAGE plpgsql;
    CREATE VIEW v AS SELECT weight(t) AS w, (same(t)).id AS n FROM tree t;
  edges: [same > v, tree.id > v.n IDENTITY, tree.kg > v.w TRANSFORMATION, tree.plot_id > v.w TRANSFORMATION,
    weight > v]
OUT and INOUT parameters:
  sql: |
    CREATE PROCEDURE fill(INOUT a int, OUT b int) LANGUAGE plpgsql AS $$
    BEGIN a := a + 1; SELECT id INTO b FROM plot; END $$;
    CREATE FUNCTION halves(n int, OUT lo int, OUT hi int) AS $$ BEGIN lo := 0; hi := n; END $$ LANGUAGE plpgsql;
    DO $$ DECLARE x int; y int; BEGIN
      SELECT kg, id INTO x, y FROM tree; CALL fill(x, y);
      INSERT INTO t (x, y, lo, hi) SELECT x, y, h.lo, h.hi FROM halves(y) h;
    END $$
  edges: [fill > t, halves > t, plot.id > fill UNSPECIFIED, plot.id > t.hi IDENTITY, plot.id > t.y IDENTITY,
    tree.kg > t.x TRANSFORMATION]
RETURN QUERY, RETURN NEXT and SETOF:
  sql: |
    CREATE FUNCTION a(p int) RETURNS TABLE (n int, w int) AS $$
    BEGIN RETURN QUERY SELECT id, kg FROM tree WHERE plot_id = p; n := p; w := 0; RETURN NEXT; END $$ LANGUAGE plpgsql;
    CREATE FUNCTION b() RETURNS SETOF plot AS 'SELECT kg, true FROM tree' LANGUAGE sql;
    CREATE FUNCTION c() RETURNS SETOF int AS 'SELECT kg FROM tree' LANGUAGE sql;
    CREATE VIEW v AS SELECT x.* FROM plot, LATERAL a(plot.id) x;
    CREATE VIEW u AS SELECT b.id, k FROM b(), c() k;
  edges: [a > v, b > u, c > u, plot.id > v FILTER, plot.id > v.n IDENTITY, tree.id > a UNSPECIFIED,
    tree.id > v.n IDENTITY, tree.kg > a UNSPECIFIED, tree.kg > b UNSPECIFIED, tree.kg > c UNSPECIFIED,
    tree.kg > u.id IDENTITY, tree.kg > u.k IDENTITY, tree.kg > v.w IDENTITY, tree.plot_id > a FILTER,
    tree.plot_id > v FILTER]
a composite type names the columns of a result:
  sql: |
    CREATE TYPE pair AS (l int, r int);
    CREATE FUNCTION f() RETURNS SETOF pair AS 'SELECT id, kg FROM tree' LANGUAGE sql;
    CREATE VIEW v AS SELECT r FROM f();
  edges: [f > v, tree.id > f UNSPECIFIED, tree.kg > f UNSPECIFIED, tree.kg > v.r IDENTITY]
a result of an unknown type is a gap:
  sql: |
    CREATE FUNCTION f() RETURNS SETOF pair AS 'SELECT id, kg FROM tree' LANGUAGE sql;
    CREATE VIEW v AS SELECT r FROM f();
  edges: [f > v, tree.id > f UNSPECIFIED, tree.id > v.r UNSPECIFIED, tree.kg > f UNSPECIFIED,
    tree.kg > v.r UNSPECIFIED]
  problems: [out of the routine f]
recursion swaps its arguments:
  sql: |
    CREATE FUNCTION f(a int, b int, c int) RETURNS int AS $$
    BEGIN IF random() < 0.5 THEN RETURN a; END IF; RETURN f(b, a, c); END $$ LANGUAGE plpgsql;
    CREATE VIEW v AS SELECT f(id, kg, plot_id) AS w FROM tree;
  edges: [f > v, tree.id > v.w IDENTITY, tree.kg > v.w IDENTITY]
a stored function has the name of another dialect's built-in:
  sql: |
    CREATE FUNCTION last_day(d int) RETURNS int AS 'SELECT max(kg) FROM tree' LANGUAGE sql;
    CREATE VIEW v AS SELECT last_day(id) AS w FROM plot;
  edges: [last_day > v, plot > v, tree.kg > last_day UNSPECIFIED, tree.kg > v.w AGGREGATION]
dynamic SQL in a routine is a gap where a stored value passes:
  sql: |
    CREATE FUNCTION f(t text) RETURNS int AS $$ DECLARE n int;
    BEGIN EXECUTE 'SELECT kg FROM tree WHERE ' || t INTO n; RETURN n; END $$ LANGUAGE plpgsql;
    CREATE PROCEDURE quiet() LANGUAGE plpgsql AS $$ BEGIN PERFORM f('true'); END $$;
    CREATE VIEW v AS SELECT f(id::text) AS w FROM plot;
  edges: [f > quiet, f > v, plot.id > v.w UNSPECIFIED]
  problems: [built when the script runs, into the routine f, out of the routine f]
a function in another language computes from its arguments:
  sql: |
    CREATE FUNCTION f(int) RETURNS int AS 'lib', 'f' LANGUAGE c;
    CREATE VIEW v AS SELECT f(kg) AS w, unknown(id) AS n FROM tree;
  edges: [f > v, tree.id > v.n TRANSFORMATION, tree.kg > v.w TRANSFORMATION]
the expressions of RAISE and ASSERT are read:
  sql: |
    CREATE FUNCTION f() RETURNS trigger AS $$ BEGIN
      RAISE WARNING 'heavy: %', NEW.kg USING HINT = NEW.id::text, ERRCODE = 'P0001'; RAISE division_by_zero;
      ASSERT (SELECT bool_and(is_open) FROM plot), 'closed';
    END $$ LANGUAGE plpgsql;
    CREATE TRIGGER tr AFTER INSERT ON tree FOR EACH ROW EXECUTE FUNCTION f();
  edges: [f > tr, plot.is_open > f UNSPECIFIED, tree > tr, tree.id > f UNSPECIFIED, tree.kg > f UNSPECIFIED]
the values after USING fill the placeholders:
  sql: |
    CREATE PROCEDURE p(a int) LANGUAGE plpgsql AS $$ DECLARE r record; BEGIN
      FOR r IN SELECT id, kg FROM tree LOOP EXECUTE 'INSERT INTO t (x, y) VALUES ($2, $1)' USING r.id, r.kg; END LOOP;
    END $$
  edges: [tree.id > p UNSPECIFIED, tree.id > t.y IDENTITY, tree.kg > p UNSPECIFIED, tree.kg > t.x IDENTITY]
a value goes backwards round a loop:
  sql: |
    DO $$ DECLARE r record; prev int; older int; v int; BEGIN
      FOR r IN SELECT id, kg, plot_id FROM tree LOOP
        v := r.id; INSERT INTO t (x, y) VALUES (older, v);
        older := prev; prev := r.kg; v := r.plot_id;
      END LOOP;
    END $$
  edges: [tree.id > t.y IDENTITY, tree.kg > t.x IDENTITY]
a value does not go backwards in a branch:
  sql: |
    DO $$ DECLARE v int; BEGIN
      IF true THEN INSERT INTO t (x) VALUES (v); SELECT kg INTO v FROM tree; ELSE SELECT id INTO v FROM plot; END IF;
      INSERT INTO u (x) VALUES (v);
    END $$
  edges: [plot.id > u.x IDENTITY, tree.kg > u.x IDENTITY]
T-SQL goes backwards round WHILE and GOTO:
  dialect: tsql
  sql: |
    DECLARE @a int, @b int
    CREATE TABLE #w (n int)
    WHILE 1 = 1 BEGIN
      INSERT INTO t (x, y) SELECT @a, n FROM #w
      TRUNCATE TABLE #w
      SET @a = (SELECT max(kg) FROM tree)
      INSERT INTO #w SELECT id FROM plot
    END
    again:
    INSERT INTO u (x) VALUES (@b)
    SET @b = (SELECT max(id) FROM tree)
    IF @b > 0 GOTO again
  edges: [plot.id > t.y IDENTITY, tree.id > u.x AGGREGATION, tree.kg > t.x AGGREGATION]
T-SQL OUTPUT, status and named arguments:
  dialect: tsql
  sql: |
    CREATE PROC dbo.look @id int, @note int = 0, @kg int OUTPUT AS
    BEGIN SELECT @kg = kg FROM tree WHERE id = @id; INSERT INTO log (n) VALUES (@note); RETURN @id END
    GO
    DECLARE @p int = (SELECT max(id) FROM plot), @w int, @rc int
    EXEC @rc = look @kg = @w OUTPUT, @id = 1, @note = @p
    INSERT INTO t (w, rc) VALUES (@w, @rc)
  edges: [dbo.look > t, plot.id > log.n AGGREGATION, tree.id > dbo.look FILTER, tree.id > t FILTER,
    tree.kg > dbo.look UNSPECIFIED, tree.kg > t.w IDENTITY]
the OUTPUT of an unknown procedure is a gap:
  dialect: tsql
  sql: |
    DECLARE @w int
    EXEC look 1, @w OUTPUT
    INSERT INTO t (w) VALUES (@w)
  edges: [look > t]
  problems: [out of the routine look]
T-SQL scalar, inline and multi-statement functions:
  dialect: tsql
  sql: |
    CREATE FUNCTION dbo.twice (@n int, @by int = 2) RETURNS int AS BEGIN RETURN @n * @by END
    GO
    CREATE FUNCTION dbo.trees (@p int) RETURNS TABLE AS RETURN (SELECT id, dbo.twice(kg, DEFAULT) AS w FROM tree WHERE plot_id = @p)
    GO
    CREATE FUNCTION dbo.one (@p int) RETURNS @r TABLE (n int, m int) AS BEGIN INSERT INTO @r (m) VALUES (@p); RETURN END
    GO
    CREATE VIEW v AS SELECT t.w, o.n, o.m FROM plot p CROSS APPLY dbo.trees(p.id) t OUTER APPLY dbo.one(t.id) o
  edges: [dbo.one > v, dbo.trees > v, dbo.twice > dbo.trees, dbo.twice > v, plot.id > v FILTER,
    tree.id > dbo.trees UNSPECIFIED, tree.id > v.m IDENTITY, tree.kg > dbo.trees UNSPECIFIED,
    tree.kg > v.w TRANSFORMATION, tree.plot_id > dbo.trees FILTER, tree.plot_id > v FILTER]
a table-valued parameter:
  dialect: tsql
  sql: |
    CREATE TYPE dbo.pairs AS TABLE (wanted int, extra int)
    GO
    CREATE PROCEDURE weigh @ids dbo.pairs READONLY AS
    INSERT INTO tally (total, extra) SELECT kg, extra FROM tree JOIN @ids ON wanted = id
    GO
    DECLARE @mine dbo.pairs
    INSERT INTO @mine SELECT id, is_open FROM plot
    EXEC weigh @mine
  edges: [plot.id > tally JOIN, plot.is_open > tally.extra IDENTITY, tree.id > tally JOIN,
    tree.kg > tally.total IDENTITY]
INSERT takes the result set of a procedure:
  dialect: tsql
  sql: |
    CREATE PROC inner_p @n int AS SELECT kg, @n FROM tree
    GO
    CREATE PROC outer_p @n int AS EXEC inner_p @n
    GO
    DECLARE @p int = (SELECT max(id) FROM plot)
    INSERT INTO t (w, n) EXEC outer_p @p
  edges: [inner_p > outer_p, inner_p > t, outer_p > t, plot.id > t.n AGGREGATION, tree.kg > inner_p UNSPECIFIED,
    tree.kg > t.w IDENTITY]
a procedure fills its caller's temporary table:
  dialect: tsql
  sql: |
    CREATE PROC fill AS INSERT INTO #w (n) SELECT kg FROM tree
    GO
    CREATE TABLE #w (n int)
    EXEC fill
    INSERT INTO t (w) SELECT n FROM #w
  edges: [tree.kg > t.w IDENTITY]
a variable that only goes to an unknown procedure is read:
  dialect: tsql
  sql: |
    CREATE PROCEDURE restock AS BEGIN
      DECLARE @last int = (SELECT max(id) FROM tree), @open bit = (SELECT max(is_open) FROM plot);
      EXEC reorder @after = @last; RAISERROR('%d', 0, 1, @open) WITH NOWAIT
    END
  edges: [plot.is_open > restock UNSPECIFIED, reorder > restock, tree.id > restock UNSPECIFIED]
a package calls its own routines:
  dialect: oracle
  sql: |
    CREATE PACKAGE BODY farm AS
      FUNCTION top RETURN NUMBER IS n NUMBER; BEGIN SELECT max(id) INTO n FROM plot; RETURN n; END;
      PROCEDURE keep(r IN tree%ROWTYPE, w OUT NOCOPY NUMBER) IS BEGIN INSERT INTO box (n) VALUES (r.id); w := r.kg; END;
      PROCEDURE run IS x NUMBER; BEGIN
        FOR t IN (SELECT * FROM tree) LOOP keep(w => x, r => t); dbms_output.put_line(t.plot_id); END LOOP;
        INSERT INTO log (x, y, z) VALUES (x, top, farm.top);
      END;
    END;
    /
  edges: [FARM.KEEP > FARM.RUN, FARM.KEEP > LOG, FARM.TOP > LOG, plot.id > FARM.TOP UNSPECIFIED,
    plot.id > LOG.Y AGGREGATION, plot.id > LOG.Z AGGREGATION, tree.id > BOX.N IDENTITY,
    tree.id > FARM.RUN UNSPECIFIED, tree.kg > FARM.RUN UNSPECIFIED, tree.kg > LOG.X IDENTITY,
    tree.plot_id > FARM.RUN UNSPECIFIED]
a package's constant is no column:
  dialect: oracle
  sql: |
    BEGIN INSERT INTO tally (total, note) SELECT kg * rates.vat, to_char(dbms_utility.get_time) FROM tree; END;
  edges: [tree.kg > TALLY.TOTAL TRANSFORMATION]
a package's variable carries a value between its routines:
  dialect: oracle
  sql: |
    CREATE PACKAGE BODY farm AS
      g NUMBER := 0;
      PROCEDURE put IS BEGIN INSERT INTO t (x) VALUES (g); END;
      PROCEDURE own IS g NUMBER := 1; BEGIN INSERT INTO t (y) VALUES (g); END;
      PROCEDURE hold(n NUMBER) IS BEGIN g := n; END;
    END;
    /
    CREATE PROCEDURE run IS n NUMBER; BEGIN SELECT kg INTO n FROM tree; farm.hold(n); END;
    /
  edges: [FARM.HOLD > RUN, tree.kg > RUN UNSPECIFIED, tree.kg > T.X IDENTITY]
a pipelined function pipes objects:
  dialect: oracle
  sql: |
    CREATE TYPE pair AS OBJECT (l NUMBER, r NUMBER);
    /
    CREATE TYPE pairs AS TABLE OF pair;
    /
    CREATE FUNCTION f(n NUMBER) RETURN pairs PIPELINED IS BEGIN
      FOR t IN (SELECT id, kg FROM tree) LOOP PIPE ROW (pair(t.kg, n)); END LOOP; RETURN;
    END;
    /
    CREATE VIEW v AS SELECT x.l, x.r FROM plot p, TABLE(f(p.id)) x
  edges: [F > V, plot.id > V.R IDENTITY, tree.id > F UNSPECIFIED, tree.kg > F UNSPECIFIED, tree.kg > V.L IDENTITY]
a cursor is handed out through a parameter:
  dialect: oracle
  sql: |
    CREATE PROCEDURE list(c OUT SYS_REFCURSOR) IS BEGIN OPEN c FOR SELECT id, kg FROM tree; END;
    /
    DECLARE k SYS_REFCURSOR; a NUMBER; b NUMBER; BEGIN list(k); FETCH k INTO a, b; INSERT INTO t (x) VALUES (b); END;
    /
  edges: [LIST > T, tree.id > LIST UNSPECIFIED, tree.kg > LIST UNSPECIFIED, tree.kg > T.X IDENTITY]
MySQL's OUT parameter sets a session variable:
  dialect: mysql
  sql: |
    CREATE FUNCTION twice(n INT) RETURNS INT DETERMINISTIC RETURN n * 2;
    CREATE PROCEDURE top(IN p INT, OUT w INT) SELECT twice(kg) INTO w FROM tree WHERE id = p;
    CALL top(1, @w);
    INSERT INTO t (x) VALUES (@w);
  edges: [top > t, tree.id > t FILTER, tree.id > top FILTER, tree.kg > t.x TRANSFORMATION, tree.kg > top UNSPECIFIED,
    twice > t, twice > top]
Snowflake's functions and procedures:
  dialect: snowflake
  sql: |
    CREATE FUNCTION sign_of(n INT, m INT) RETURNS INT AS $$ CASE WHEN n > 0 THEN m END $$;
    CREATE FUNCTION trees(p INT) RETURNS TABLE (w INT) AS 'SELECT kg FROM tree WHERE plot_id = p';
    CREATE PROCEDURE top() RETURNS INT LANGUAGE SQL AS $$ BEGIN RETURN (SELECT max(kg) FROM tree); END; $$;
    CREATE VIEW v AS SELECT sign_of(id, w) AS s FROM plot, TABLE(trees(id));
    DECLARE a INT; b INT; BEGIN CALL top() INTO :a; b := (CALL top()); INSERT INTO t (x, y) VALUES (:a, :b); END;
  edges: [SIGN_OF > V, TOP > T, TREES > V, plot.id > V FILTER, plot.id > V.S CONDITIONAL, tree.kg > T.X AGGREGATION,
    tree.kg > T.Y AGGREGATION, tree.kg > TOP UNSPECIFIED, tree.kg > TREES UNSPECIFIED, tree.kg > V.S TRANSFORMATION,
    tree.plot_id > TREES FILTER, tree.plot_id > V FILTER]
BigQuery's temporary and table functions:
  dialect: bigquery
  sql: |
    CREATE TEMP FUNCTION pounds(n FLOAT64, unused INT64) AS (n * 2.2);
    CREATE TABLE FUNCTION d.trees(p INT64) AS (SELECT kg FROM tree WHERE plot_id = p);
    CREATE TABLE FUNCTION `d.named`(t TABLE<id INT64>) RETURNS TABLE<n INT64> AS SELECT id FROM t;
    CREATE TABLE imperial AS SELECT pounds(kg, n) AS lb FROM d.trees(1), `d.named`(TABLE plot);
    CREATE TABLE ids AS SELECT n FROM d.named(TABLE plot);
  edges: [d.named > ids, d.named > imperial, d.trees > imperial, plot > imperial, plot.id > ids.n IDENTITY,
    pounds > imperial, tree.kg > d.trees UNSPECIFIED, tree.kg > imperial.lb TRANSFORMATION,
    tree.plot_id > d.trees FILTER, tree.plot_id > imperial FILTER]
Spark's functions return an expression or name a class:
  dialect: databricks
  sql: |
    CREATE FUNCTION twice(n INT, m INT DEFAULT 1) RETURNS INT COMMENT 'doubles' RETURN n * 2;
    CREATE TEMPORARY FUNCTION hashed AS 'com.example.Hash' USING JAR '/lib/hash.jar';
    CREATE FUNCTION trees(p INT) RETURNS TABLE (w INT) RETURN SELECT kg FROM tree WHERE id = p;
    CREATE VIEW v AS SELECT twice(w, id) AS x, hashed(id) AS h FROM plot, LATERAL trees(id);
  edges: [hashed > v, plot.id > v FILTER, plot.id > v.h TRANSFORMATION, tree.id > trees FILTER, tree.id > v FILTER,
    tree.kg > trees UNSPECIFIED, tree.kg > v.x TRANSFORMATION, trees > v, twice > v]
a package pipes the rows of its cursor:
  dialect: oracle
  sql: |
    CREATE PACKAGE farm IS
      TYPE pair IS RECORD (l NUMBER, r NUMBER);
      TYPE pairs IS TABLE OF pair;
      FUNCTION all_pairs RETURN pairs PIPELINED;
      FUNCTION scaled(n NUMBER, by_n NUMBER DEFAULT 2) RETURN NUMBER;
    END;
    /
    CREATE PACKAGE BODY farm IS
      CURSOR c IS SELECT id, kg FROM tree;
      FUNCTION scaled(n NUMBER, by_n NUMBER) RETURN NUMBER IS BEGIN RETURN n * by_n; END;
      FUNCTION all_pairs RETURN pairs PIPELINED IS e pairs; BEGIN
        OPEN c; FETCH c BULK COLLECT INTO e; CLOSE c;
        FOR i IN 1..e.count LOOP PIPE ROW (e(i)); END LOOP;
      END;
    END;
    /
    CREATE VIEW v AS SELECT l, farm.scaled(r) AS r FROM TABLE(farm.all_pairs)
  edges: [FARM.ALL_PAIRS > V, FARM.SCALED > V, tree.id > FARM.ALL_PAIRS UNSPECIFIED, tree.id > V.L IDENTITY,
    tree.kg > FARM.ALL_PAIRS UNSPECIFIED, tree.kg > V.R TRANSFORMATION]
a fault in a routine casts doubt only on what that statement gives:
  sql: |
    CREATE FUNCTION f(n int, OUT a int, OUT b int) AS $$
    BEGIN a := n; SELECT x INTO b FROM hay, straw; END $$ LANGUAGE plpgsql;
    CREATE VIEW v AS SELECT (f(kg)).a FROM tree;
    CREATE VIEW u AS SELECT (f(kg)).b FROM tree;
  edges: [f > u, f > v, hay > f, hay > u, straw > f, straw > u, tree > u, tree.kg > v.a IDENTITY]
  problems: [Column x could be of hay or straw, out of the routine f]
a package's variable is set as the package starts:
  dialect: oracle
  sql: |
    CREATE PACKAGE BODY farm AS
      g tree%ROWTYPE;
      FUNCTION top RETURN NUMBER IS BEGIN RETURN g.kg; END;
    BEGIN SELECT * INTO g FROM tree;
    END;
    /
    CREATE VIEW v AS SELECT farm.top() AS w FROM dual
  edges: [FARM.TOP > V, tree.kg > FARM.TOP UNSPECIFIED, tree.kg > V.W IDENTITY]
functions that call each other pass on only what they return:
  sql: |
    CREATE FUNCTION a(x int, y int) RETURNS int AS $$
    BEGIN IF random() > 0 THEN RETURN x; END IF; RETURN b(x, y); END $$ LANGUAGE plpgsql;
    CREATE FUNCTION b(int, int) RETURNS int AS $$ DECLARE x ALIAS FOR $1; BEGIN RETURN a(x, $2); END $$ LANGUAGE plpgsql;
    CREATE VIEW v AS SELECT b(id, kg) AS z FROM tree;
  edges: [a > b, a > v, b > a, b > v, tree.id > v.z IDENTITY]
a loop's bound and FOUND decide a result, and RETURNING gives one:
  sql: |
    CREATE FUNCTION n(k int) RETURNS int AS $$ DECLARE s int := 0;
    BEGIN FOR i IN 1..k LOOP s := s + 1; END LOOP; RETURN s; END $$ LANGUAGE plpgsql;
    CREATE FUNCTION has(k int) RETURNS bool AS $$ BEGIN PERFORM 1 FROM plot WHERE id = k; RETURN FOUND; END $$ LANGUAGE plpgsql;
    CREATE FUNCTION put(p int) RETURNS int AS 'INSERT INTO box (w) VALUES (p) RETURNING id' LANGUAGE sql;
    CREATE TABLE t AS SELECT n(id) AS x, has(plot_id) AS y, put(kg) AS z FROM tree;
  edges: [box.id > t.z IDENTITY, has > t, n > t, plot.id > has FILTER, plot.id > t FILTER, put > t,
    tree.id > t.x CONDITIONAL, tree.kg > box.w IDENTITY, tree.plot_id > t FILTER]
MySQL's session variables are shared with procedures:
  dialect: mysql
  sql: |
    DELIMITER $$
    CREATE PROCEDURE p() BEGIN INSERT INTO box (w) VALUES (@g); SET @h = (SELECT max(id) FROM plot); END$$
    DELIMITER ;
    SET @g = (SELECT max(kg) FROM tree); CALL p; INSERT INTO t (x) VALUES (@h);
  edges: [plot.id > t.x AGGREGATION, tree.kg > box.w AGGREGATION]
an unknown procedure is taken to set the variables that have no value:
  dialect: oracle
  sql: |
    DECLARE v NUMBER; n NUMBER; BEGIN
      SELECT kg INTO n FROM tree; other.look(n, v); INSERT INTO t (x) VALUES (v); INSERT INTO u (x) VALUES (n);
    END;
  edges: [OTHER.LOOK > T, tree.kg > U.X IDENTITY]
  problems: [out of the routine OTHER.LOOK]
sp_executesql takes and sets parameters:
  dialect: tsql
  sql: |
    DECLARE @x int = (SELECT max(kg) FROM tree), @y int
    EXEC sp_executesql N'INSERT INTO u (x) VALUES (@p); SET @o = @p', N'@p int, @o int OUTPUT', @x, @o = @y OUTPUT
    INSERT INTO t (x) VALUES (@y)
  edges: [tree.kg > t.x AGGREGATION, tree.kg > u.x AGGREGATION]
Oracle binds a statement's placeholders by position, and a block's by name:
  dialect: oracle
  sql: |
    DECLARE n NUMBER; m NUMBER; k NUMBER; BEGIN SELECT kg, id INTO n, m FROM tree;
      EXECUTE IMMEDIATE 'INSERT INTO t (x, y) VALUES (:b, :a)' USING n, m;
      EXECUTE IMMEDIATE 'BEGIN :r := :v + 1; INSERT INTO u (x) VALUES (:v); END;' USING OUT k, IN n;
      INSERT INTO w (x) VALUES (k);
    END;
  edges: [tree.id > T.Y IDENTITY, tree.kg > T.X IDENTITY, tree.kg > U.X IDENTITY, tree.kg > W.X TRANSFORMATION]
