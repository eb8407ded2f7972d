"""A small shop in a real PostgreSQL, whose tables and results are synced into Headwater."""

import json
from contextlib import asynccontextmanager

import asyncpg

TABLES = """
CREATE TABLE customers (id integer, name text, city text, boss integer);
CREATE TABLE orders (id integer, customer integer, amount numeric, state text, day date);
CREATE TABLE refunds (id integer, order_id integer, cents bigint);
"""
_ROWS = """
INSERT INTO customers VALUES (1, 'Ada', 'Graz', NULL), (2, 'Bo', 'Graz', 1), (3, 'Cy', NULL, 2), (4, 'Di', 'Lyon', 1);
INSERT INTO orders VALUES (11, 1, 10.5, 'paid', '2026-01-01'), (12, 1, 20, 'paid', '2026-01-02'),
    (13, 1, NULL, 'void', '2026-01-03'), (14, 2, 7, 'paid', '2026-01-04'), (15, 3, 9, 'void', '2026-01-05'),
    (16, NULL, 1, 'paid', '2026-01-06');
INSERT INTO refunds VALUES (21, 11, 101), (22, 11, 50), (23, 14, 700);
"""
ANSWER = """{ replay reason stored recomputed complete restricted
  inputs { dataset { name } version { number } role held absent sql rows { totalCount nodes { data } } } }"""


class Shop:
    def __init__(self, hw, database):
        self.hw, self.database = hw, database

    async def rows(self, select):
        records = await self.database.fetch(f"SELECT to_json(t)::text FROM ({select}) t")
        return [json.loads(text) for (text,) in records]

    async def sync(self, *tables):
        for table in tables:
            synced = await self.hw.sync(table, await self.rows(f"SELECT * FROM {table}"))
            assert synced["status"] == "COMMITTED", synced

    async def run(self, sql, *made):
        """Import SQL and run it, then sync the tables that it made."""
        await self.hw.import_sql(sql, origin=" ".join(made) or sql[:40])
        await self.database.execute(sql)
        await self.sync(*made)

    async def ask(self, dataset, key, column=None, roots=True, hw=None):
        document = f"""query($dataset: String!, $key: JSON!, $column: String, $roots: Boolean!) {{
          dataset(name: $dataset) {{ inputRows(key: $key, column: $column, roots: $roots) {ANSWER} }} }}"""
        found = await (hw or self.hw).one(document, dataset=dataset, key=key, column=column, roots=roots)
        return found["inputRows"]

    async def selected(self, answer):
        """What `listed` gives, but with the rows that each input's SELECT finds."""
        found = [(rows, await self.rows(rows["sql"]) if rows["sql"] else []) for rows in answer["inputs"]]
        return _summary(found)


def listed(answer):
    """Such as "11 12 (1) -refunds": the ids that contribute, those that are context, and the absent datasets."""
    return _summary([(rows, [row["data"] for row in rows["rows"]["nodes"]]) for rows in answer["inputs"]])


def _summary(found):
    def ids(role):
        return sorted(row["id"] for rows, own in found if rows["role"] == role for row in own)

    absent = sorted(f"-{rows['dataset']['name']}" for rows, _ in found if rows["absent"])
    context = [f"({' '.join(map(str, ids('CONTEXT')))})"] if ids("CONTEXT") else []
    return " ".join([*map(str, ids("CONTRIBUTES")), *context, *absent])


@asynccontextmanager
async def open_shop(hw):
    database = await asyncpg.connect(hw.writer.database.url)
    try:
        await database.execute("CREATE SCHEMA shop; SET search_path = shop; SET TimeZone = 'UTC'")
        shop = Shop(hw, database)
        await shop.run(TABLES)
        await database.execute(_ROWS)
        await shop.sync("customers", "orders", "refunds")
        yield shop
    finally:
        await database.close()
