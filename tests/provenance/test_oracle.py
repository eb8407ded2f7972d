"""The oracle passes Headwater's answer, and fails it once it is spoiled."""

from dataclasses import replace

from tests.provenance.answers import Question, ask, ask_by_key
from tests.provenance.oracle import Oracle, Subject, Sum
from tests.provenance.trial import UNHELD, import_script, sync_as_json
from tests.provenance.warehouse import open_warehouse

ROOTS = {
    "sales": ("shop text, amount integer", b"shop,amount\nnorth,5\nnorth,7\nsouth,11\nwest,13\n"),
    "shops": ("shop text, region text", b"shop,region\nnorth,up\nsouth,down\nwest,up\n"),
    "closed": ("shop text, year integer", b"shop,year\nwest,2020\n"),
}
TOTALS = """SELECT region, sum(amount) AS total FROM sales JOIN shops USING (shop)
    WHERE shop NOT IN (SELECT shop FROM closed) GROUP BY region ORDER BY region DESC"""
SUBJECT = Subject("totals", ("region",), {"total": Sum(("sales.amount",))})
QUESTION = Question("totals", 0, "total")


def spoiled(answer, dataset, **fields):
    if "indexes" in fields:
        fields.setdefault("total", len(fields["indexes"]))
    inputs = (replace(listed, **fields) if listed.dataset == dataset else listed for listed in answer.inputs)
    return replace(answer, inputs=tuple(inputs))


async def test_each_way_of_spoiling_an_answer_fails_the_checks_that_should_see_it(hw, postgres_url):
    script = "".join(f"CREATE TABLE {name} ({columns});" for name, (columns, _) in ROOTS.items())
    await import_script(hw, f"{script} CREATE TABLE totals AS {TOTALS}", "shops")
    async with open_warehouse(postgres_url) as warehouse:
        for name, (columns, csv) in ROOTS.items():
            await warehouse.add_root(name, columns, csv)
        await warehouse.add_table("totals", TOTALS)
        for name in warehouse.tables:
            await sync_as_json(hw, warehouse, name)
        right = await ask(hw, QUESTION, None)
        unheld = await ask_by_key(hw, UNHELD, QUESTION, {"region": "up"})

        async def failed(answer, without_rows=None):
            verdicts = await Oracle(warehouse, SUBJECT, QUESTION, answer).verdicts(without_rows)
            return {check for check, faults in verdicts.items() if faults}

        assert await failed(right, unheld) == set()
        assert await failed(replace(right, replay="DIFFERS")) == {"replay"}
        # A row is dropped: one that contributes, and one of the context.
        assert await failed(spoiled(right, "sales", indexes=(0,))) == {"enough", "sum", "select"}
        assert await failed(spoiled(right, "shops", indexes=())) == {"enough", "select"}
        # A row is added, and then every row with a SELECT to match.
        assert await failed(spoiled(right, "sales", indexes=(0, 1, 2))) == {"sum", "select"}
        assert await failed(spoiled(right, "sales", indexes=(0, 1, 2, 3), sql="TABLE sales")) == {"sum"}
        assert await failed(spoiled(right, "sales", role="CONTEXT")) == {"sum"}
        assert await failed(spoiled(right, "sales", indexes=(0, 1, 1))) == {"listing"}
        assert await failed(spoiled(right, "sales", total=3)) == {"listing"}
        assert await failed(spoiled(right, "sales", sql="TABLE sales")) == {"select"}
        assert await failed(spoiled(right, "sales", sql=None)) == {"select"}
        assert await failed(right, spoiled(unheld, "sales", sql="TABLE sales")) == {"unheld"}
