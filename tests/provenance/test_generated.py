import os

from tests.provenance.constructs import CONSTRUCTS
from tests.provenance.oracle import Subject, Sum
from tests.provenance.projects import DEFINITION, Project
from tests.provenance.relations import Fidelity
from tests.provenance.trial import Tally, declare_keys, examine, import_script, sync_as_csv, sync_as_json
from tests.provenance.warehouse import open_warehouse


def seeds():
    """HEADWATER_TEST_PROVENANCE is a number of seeds, or FIRST-LAST."""
    first, dash, last = os.environ.get("HEADWATER_TEST_PROVENANCE", str(len(CONSTRUCTS))).partition("-")
    return range(int(first), int(last) + 1) if dash else range(int(first))


async def build(warehouse, seed):
    """Build the seed's first project whose result has rows."""
    for attempt in range(20):
        project = Project(seed, attempt)
        warehouse.forget()
        for name, rows in project.roots.items():
            lines = (",".join("" if cell is None else str(cell) for cell in row) for row in rows)
            await warehouse.add_root(name, DEFINITION, "\n".join(["k,g,v,m", *lines]).encode())
        for model in project.models:
            add = warehouse.add_table if model.kind == "stored" else warehouse.add_view
            await add(model.name, model.sql)
        if await warehouse.rows(project.models[-1].name):
            return project
        await warehouse.connection.execute(f"DROP SCHEMA {project.schema} CASCADE")
    raise AssertionError(f"No project of seed {seed} has any rows.")


def key_of(rows):
    """The first columns that can be the key of these rows, if any can."""
    for key in (("k",), ("k", "g"), ("k", "v")):
        values = {tuple(row[column] for column in key) for row in rows}
        if len(values) == len(rows) and not any(None in value for value in values):
            return key
    return ()


async def test_the_rows_behind_generated_queries_pass_every_check(hw, postgres_url):
    tally, scripts, used = Tally(), {}, set()
    async with open_warehouse(postgres_url) as warehouse:
        for seed in seeds():
            project = await build(warehouse, seed)
            used |= project.constructs
            name, result = project.models[-1].name, project.result
            rows = await warehouse.json_rows(name)
            total = Sum(tuple(f"{table}.m" for table in warehouse.tables if table != name))
            sums = {"m": total} if result.additive else {}
            subject = Subject(name, key_of(rows), sums, reproducible=result.fidelity > Fidelity.LOST)
            scripts[name] = project.script
            await import_script(hw, project.script, project.schema)
            if subject.key:
                await declare_keys(hw, [subject], project.schema)
            for table in warehouse.tables:
                # In a CSV file, a row of only NULLs is a blank line, which a sync skips.
                as_csv = seed % 2 and (None,) * 4 not in (await warehouse.rows(table)).values()
                await (sync_as_csv if as_csv else sync_as_json)(hw, warehouse, table)
            layered = any(model.kind == "stored" for model in project.models[:-1])
            roots = (True, False) if layered else (True,)
            await examine(hw, warehouse, subject, tally, rows=2, roots=roots, columns=["m"], cells=4)
    for name in sorted(tally.faulty):
        print(f"\n{scripts[name]}")
    tally.require_no_faults()
    if len(seeds()) >= len(CONSTRUCTS):
        forms = {"subquery", "cte", "view", "stored", "unstored"}
        assert used == forms | {construct.__name__ for construct in CONSTRUCTS}
