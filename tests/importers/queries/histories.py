"""Model-written exports of query history, and the questions that tests ask about them."""

import csv
import io
from itertools import count

from headwater.importers.queries.importing import import_queries

SHOP = """
CREATE TABLE shop.public.orders (id int, buyer_id int, total int, note text);
CREATE TABLE shop.public.buyers (id int, name text, phone text);
CREATE TABLE shop.public.totals (buyer_id int, total int);
CREATE TABLE shop.public.spare (id int);
"""
_USAGE = """query ($name: String!) { dataset(name: $name) {
  usage { ...Counts } columns { name usage { ...Counts } } } }
fragment Counts on Usage { reads directReads readers lastReadAt complete }"""
_UNUSED = """query ($since: DateTime) { unused(since: $since) {
  nodes { dataset { name } column { name } } leftOut { reason datasets columns } } }"""
_numbers = count()


def as_csv(rows):
    text = io.StringIO()
    writer = csv.DictWriter(text, list({name: None for row in rows for name in row}), lineterminator="\n")
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue()


def snowflake_row(sql, day=1, **more):
    number = next(_numbers)
    return {
        "QUERY_ID": f"01b2-{number}",
        "QUERY_TEXT": sql,
        "DATABASE_NAME": "SHOP",
        "SCHEMA_NAME": "PUBLIC",
        "SESSION_ID": 7,
        "USER_NAME": "ANALYST",
        "EXECUTION_STATUS": "SUCCESS",
        "START_TIME": f"2026-03-{day:02} 02:00:00.{number:06} -0800",
    } | more


async def import_text(hw, name, text, *arguments, **options):
    return await import_queries(hw.writer, [hw.write(name, text)], *arguments, **options)


async def import_snowflake(hw, *rows):
    rows = [snowflake_row(row) if isinstance(row, str) else row for row in rows]
    return await import_text(hw, "history.csv", as_csv(rows))


async def usage(hw, name):
    """The usage of a dataset, under None, and that of each column."""
    found = await hw.one(_USAGE, name=name)
    return {None: found["usage"]} | {column["name"].lower(): column["usage"] for column in found["columns"]}


async def reads(hw, name):
    return {key: own["reads"] for key, own in (await usage(hw, name)).items() if own and own["reads"]}


async def unused(hw, **variables):
    """What is listed, as `table` or `table.column` in lower case."""
    nodes = (await hw.one(_UNUSED, **variables))["nodes"]
    names = ((node["dataset"]["name"].rpartition(".")[2], node["column"]) for node in nodes)
    return {f"{table}.{column['name']}".lower() if column else table.lower() for table, column in names}


async def left_out(hw):
    return {
        left["reason"]: (left["datasets"], left["columns"]) for left in (await hw.one(_UNUSED))["leftOut"]
    }


async def edges(hw):
    """Each edge as `source > target`, and each column edge as `source.column > target.column`, in lower case."""
    async with hw.writer.database.transaction() as tx:
        records = await tx.fetch(
            """SELECT s.last_word || ' > ' || t.last_word FROM edge e JOIN asset s ON s.id = e.source_id
            JOIN asset t ON t.id = e.target_id WHERE e.valid_to = 'infinity'
            UNION SELECT lower(s.last_word || '.' || a.name || ' > ' || t.last_word || '.' || b.name)
            FROM column_edge e JOIN asset s ON s.id = e.source_asset_id JOIN asset t ON t.id = e.target_asset_id
            JOIN asset_column a ON a.id = e.source_id JOIN asset_column b ON b.id = e.target_id
            WHERE e.valid_to = 'infinity'"""
        )
    return {record[0] for record in records}


async def dataset_names(hw):
    return {node["name"].lower() for node in (await hw.one("{ datasets { nodes { name } } }"))["nodes"]}


async def everything_stored(hw):
    """The text of every row of every table."""
    async with hw.writer.database.transaction() as tx:
        tables = await tx.fetch("SELECT tablename FROM pg_tables WHERE schemaname = current_schema()")
        rows = await tx.fetch(" UNION ALL ".join(f'SELECT t::text FROM "{name}" t' for (name,) in tables))
    return "\n".join(row[0] for row in rows)
