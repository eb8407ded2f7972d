"""Times searches, filters and sorts among many objects beside an unfiltered page, and what the index costs a sync."""

import argparse
import asyncio
import time
from contextlib import ExitStack
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory
from unittest.mock import patch

import asyncpg
import yaml

import headwater
from benchmark import client, rows, servers
from benchmark.main import asking, run_sql, table
from headwater.store.embedded import EmbeddedPostgres
from headwater.writing.finding import indexing

# By name: the title, and the properties that ask for an index. The last store answers the questions.
STORES = {
    "key": (None, ()),
    "title": ("name", ()),
    "five": ("name", ("city", "revenue", "joined")),
}
_OF_TYPE = '{{ objectType(name: "Account") {{ list: objects{} {{ {} }} }} }}'


def questions(count):
    """By label, a query with a place for its selection."""
    key = f"a{count * 3 // 4:07}"
    arguments = {
        "Unfiltered": "",
        "One city of 900": 'where: {field: "city", eq: "City 417"}',
        "A range of numbers": 'where: {field: "revenue", gte: 50000, lte: 50100}',
        "A wide range of numbers": 'where: {field: "revenue", gte: 98000}',
        "The last keys": f'where: {{field: "id", gte: "a{count - count // 50:07}"}}',
        "Two conditions": 'where: [{field: "city", eq: "City 417"}, {field: "revenue", gte: 50000}]',
        "`contains`": 'where: {field: "name", contains: "3fa2"}',
        "100 keys": f"keys: {[f'a{n:07}' for n in range(0, count, count // 100)]}".replace("'", '"'),
        "Sorted by a number, descending": 'orderBy: {field: "revenue", descending: true}',
        "Sorted by title": 'orderBy: {field: "name"}',
        "One city, sorted by date": 'where: {field: "city", eq: "City 417"}, orderBy: {field: "joined"}',
        "`search`, a rare word": 'search: "3fa2"',
        "`search`, a word in every title": 'search: "account"',
        "`search`, a common and a rare word": 'search: "account 3fa2"',
        "`search`, a key": f'search: "{key}"',
        "`search`, two common letters": 'search: "3f"',
        "`search`, two rare letters": 'search: "zq"',
    }
    searches = {
        "a rare word": "3fa2",
        "a common and a rare word": "account 3fa2",
        "a word in every title": "account",
    }
    return {
        label: _OF_TYPE.format(f"({given})" if given else "", "SELECTION")
        for label, given in arguments.items()
    } | {
        f"`searchObjects`, {label}": f'{{ list: searchObjects(text: "{text}", first: 100) {{ SELECTION }} }}'
        for label, text in (searches | {"a key": key}).items()
    }


def workspace(title, indexed):
    document = yaml.safe_load(rows.WORKSPACE)
    (account,) = document["object_types"]
    account["title"] = title
    for name in indexed:
        account["properties"][name] = {"type": account["properties"][name], "indexed": True}
    return yaml.safe_dump(document)


async def load(url, folder, count, title, indexed):
    """For a first snapshot and for a median update, return its seconds and those of them that went into the index."""
    spent, index_sync = [], indexing.index_sync

    async def timed_index(*arguments):
        start = time.perf_counter()
        await index_sync(*arguments)
        spent.append(time.perf_counter() - start)

    async def timed(write):
        start = time.perf_counter()
        await write
        return time.perf_counter() - start, spent.pop()

    (folder / "headwater.yaml").write_text(workspace(title, indexed))
    random, updates = Random(3), []
    with patch.object(indexing, "index_sync", timed_index):
        async with headwater.connect(headwater.Settings(database_url=url)) as store:
            snapshot = await timed(store.apply(folder / "headwater.yaml"))
            await run_sql(url, "VACUUM ANALYZE")
            for _ in range(15):
                changed = [
                    {
                        "id": f"a{n:07}",
                        "name": f"Account {random.getrandbits(24):x}",
                        "revenue": f"{n % 99_991}.50",
                    }
                    for n in random.sample(range(count), 100)
                ]
                updates.append(await timed(store.sync("people", changed, type="update")))
    return snapshot, sorted(updates)[len(updates) // 2]


async def build(urls, admin_url, folder, count):
    rows.write_files(folder, count)
    lines = []
    for name, url in urls.items():
        await run_sql(admin_url, f"DROP DATABASE IF EXISTS {name}", f"CREATE DATABASE {name}", "CHECKPOINT")
        title, indexed = STORES[name]
        snapshot, update = await load(url, folder, count, title, indexed)
        connection = await asyncpg.connect(url)
        size = await connection.fetchval("SELECT pg_total_relation_size('headwater.indexed_value')")
        await connection.close()
        label = ", ".join(["id", *filter(None, [title]), *indexed])
        times = f"{snapshot[0]:.1f} s", f"{update[0] * 1000:.0f} ms"
        ratios = (f"{whole / (whole - for_index):.2f}×" for whole, for_index in (snapshot, update))
        lines.append([label, *map("{} ({})".format, times, ratios), f"{size / 1e6:,.0f} MB"])
    heads = ("Indexed", "First snapshot", "UPDATE of 100 names and revenues", "Size of the index")
    table(f"Syncs of {count:,} objects, and as a multiple of their time outside the index", heads, lines)


async def read(url, folder, count, seconds):
    asked, columns = questions(count), []
    with ExitStack() as stack:
        port = servers.headwater(
            stack, {"HEADWATER_DATABASE_URL": url, "HEADWATER_HOME": str(folder / "served")}
        )
        matches = []
        for query in asked.values():
            data = (await client.answer_of(asking(port, query.replace("SELECTION", "totalCount"))))["data"]
            matches.append(f"{data.get('objectType', data)['list']['totalCount']:,}")
        for selection in ("key title", "key"):
            calls = [
                asking(port, query.replace("SELECTION", f"nodes {{ {selection} }}"))
                for query in asked.values()
            ]
            medians = [median for median, _ in await client.latencies(calls, seconds)]
            columns.append([f"{median:.1f} ({median / medians[0]:.1f}×)" for median in medians])
    heads = ("First page of 100", "Matches", "With `key title`", "With `key` alone")
    table("Median milliseconds", heads, zip(asked, matches, *columns, strict=True))


async def measure(folder, options):
    with EmbeddedPostgres(folder / "home", headwater.Settings().postgres_bin) as postgres:
        names = list(STORES)[-1 if options.one_store else 0 :]
        urls = {name: postgres.url.replace("/postgres?", f"/{name}?") for name in names}
        if not options.reads_only:
            await build(urls, postgres.url, folder, options.objects)
        await read(urls[names[-1]], folder, options.objects, options.seconds)


def main(arguments):
    parser = argparse.ArgumentParser(prog="scripts/bench finding", description=__doc__)
    parser.add_argument("objects", nargs="?", type=int, default=rows.ROWS, help="default: %(default)s")
    parser.add_argument("--folder", type=Path, help="keep the databases here")
    parser.add_argument("--one-store", action="store_true", help="build only the store that is read")
    parser.add_argument("--reads-only", action="store_true", help="read the store that --folder has kept")
    parser.add_argument("--seconds", type=float, default=15, help="for each column of times")
    options = parser.parse_args(arguments)
    with TemporaryDirectory() as temporary:
        folder = options.folder or Path(temporary)
        folder.mkdir(exist_ok=True)
        asyncio.run(measure(folder, options))
