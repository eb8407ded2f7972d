import asyncpg
import pytest

from headwater.importers.postgres.catalog import read_database
from headwater.importers.postgres.lineage import analyze_database

VIEWS = """
CREATE TABLE t (a int, b int, j jsonb);
CREATE VIEW v AS SELECT
  jt.k, json_value(j, '$.k[0]' PASSING a AS x RETURNING int DEFAULT 0 ON EMPTY) AS z, j IS JSON OBJECT AS o,
  json_query(j, '$' WITH WRAPPER) AS q, json_exists(j, '$' ERROR ON ERROR) AS e, now() AT LOCAL AS n,
  json_object('a': a WITH UNIQUE) AS p, json_array(a, b NULL ON NULL) AS r, json_arrayagg(b) OVER () AS g,
  json_objectagg(a: b) OVER () AS h, json_serialize(json_scalar(b)) AS s
FROM t, json_table(j, '$' COLUMNS (i FOR ORDINALITY, x bool EXISTS, NESTED '$.k' COLUMNS (k int PATH '$'))) jt
"""
EDGES = "j>k j>z a>z j>o j>q j>e a>p a>r b>r b>g a>h b>h b>s"


async def test_sql_json_is_traced_as_postgresql_prints_it(database_url):
    connection = await asyncpg.connect(database_url)
    try:
        if connection.get_server_version().major < 17:
            pytest.skip("JSON_TABLE needs PostgreSQL 17")
        await connection.execute(VIEWS)
    finally:
        await connection.close()
    report, _ = analyze_database(await read_database(database_url))
    (view,) = report.derivations
    assert (view.problems, view.blind_spots) == ((), ())
    found = {f"{flow.source_column}>{flow.target_column}" for flow in view.columns if flow.target_column}
    assert found == set(EDGES.split())
