"""The steps by which a value was made."""

from headwater.formats.objects.steps import lag_lines, step_lines
from headwater.writing.syncs.reverting import revert
from tests.api.graphs import now, seeing, step, store
from tests.api.marts import MART, VIEW, build, load, load_mart, load_raw
from tests.harness import column_names

STEPS = """fragment Steps on PropertyExplanation { stepsComplete stepGaps steps {
  source { name dataset { name } } target { name dataset { name } } targetProperty { name }
  expression expressions hiddenSteps derivations { capture sql } } }"""
AS_MADE = [
    ("raw.cents", "clean.amt", "cents / 100"),
    ("clean.amt", "mart.big", "sum(amt) > 100"),
    ("mart.big", "big", None),
]


async def explained(hw, key="1"):
    document = """query($key: String!) { object(type: "Buyer", key: $key) { lineage { property(name: "big") {
      ...Steps source { ... on ProjectionSource { datasetVersion { outOfDateReasons { kind dataset { name } } } } }
    } } } }"""
    return (await hw.one(document + STEPS, key=key))["lineage"]["property"]


def edges(prop):
    def name(column):
        return f"{column['dataset']['name']}.{column['name']}"

    return [
        (
            name(e["source"]),
            name(e["target"]) if e["target"] else e["targetProperty"]["name"],
            e["expression"],
        )
        for e in prop["steps"]
    ]


async def answers_at(hw, at):
    """The origins, row origins and expressions of the buyer's value, at a time or else now."""
    subject = f'objectAt(type: "Buyer", key: "1", at: "{at}")' if at else 'object(type: "Buyer", key: "1")'
    found = await hw.one(
        """{ %s { lineage { property(name: "big") { origins { ...Names } steps { expression }
          inputVersions { number } source { ... on ProjectionSource { rowOrigins { ...Names } } } } } } }
        fragment Names on ColumnSet { columns { name dataset { name } } }""".replace("%s", subject)
    )
    prop = found["lineage"]["property"]
    return (
        column_names(prop["origins"]),
        column_names(prop["source"]["rowOrigins"]),
        [edge["expression"] for edge in prop["steps"] if edge["expression"]],
        *(version["number"] for version in prop["inputVersions"]),
    )


async def test_a_value_keeps_the_formula_that_made_it_until_it_is_rebuilt(hw):
    await build(hw)
    await hw.import_sql(MART.replace("> 100", "> 10"), "mart")
    await hw.import_sql(VIEW.replace("/ 100", "* 0.01"), "view")

    prop = await explained(hw)
    assert (edges(prop), prop["stepsComplete"]) == (AS_MADE, True)
    assert [edge["derivations"] for edge in prop["steps"]] == [
        [{"capture": "VIEW", "sql": VIEW}],
        [{"capture": "QUERY", "sql": MART}],
        [{"capture": "PROJECTION", "sql": None}],
    ]
    assert [*lag_lines(prop["source"]), *step_lines(prop)] == [
        "that version is out of date: the SQL of clean has changed, the SQL of mart has changed",
        "computed as mart.big = sum(amt) > 100",
        "computed as clean.amt = cents / 100",
    ]

    await load(hw, "mart", "id,big\n2,true\n", "UPDATE")
    assert edges(await explained(hw)) == AS_MADE
    assert [text for _, _, text in edges(await explained(hw, "2"))] == ["cents * 0.01", "sum(amt) > 10", None]

    everyone = '{ objectType(name: "Buyer") { objects(first: %d) { nodes { lineage { properties { ...Steps } } } } } }'
    assert await hw.statements(everyone % 1 + STEPS) == await hw.statements(everyone % 2 + STEPS)

    await revert(hw.writer, "mart", None, 2)
    assert (await explained(hw))["stepGaps"] == ["MIXED_LINEAGE"]

    await hw.query('mutation { editObject(type: "Buyer", key: "1", set: {big: true}) { id } }')
    assert await explained(hw) == {"steps": [], "stepsComplete": True, "stepGaps": [], "source": {}}


async def test_hidden_steps_are_bridged_and_sql_that_names_them_is_withheld(hw):
    await build(hw)
    prop = await explained(seeing(hw, "Buyer", "mart", "raw"))
    assert edges(prop) == [("raw.cents", "mart.big", None), ("mart.big", "big", None)]
    assert ([edge["hiddenSteps"] for edge in prop["steps"]], prop["stepGaps"]) == ([1, 0], ["HIDDEN"])

    prop = await explained(seeing(hw, "Buyer", "raw"))
    assert (edges(prop), prop["steps"][0]["hiddenSteps"]) == ([("raw.cents", "big", None)], 2)
    prop = await explained(seeing(hw, "Buyer"))
    assert (prop["steps"], prop["stepsComplete"]) == ([], False)

    guest = seeing(hw, "Buyer", "mart", "clean", "raw")
    assert (await explained(guest))["stepsComplete"]
    await hw.import_sql(
        MART.replace("FROM clean", "FROM clean JOIN secret USING (id)").replace("amt", "clean.amt"), "mart"
    )
    await load_mart(hw)
    prop = await explained(guest)
    assert (edges(prop)[1], prop["stepGaps"]) == (("clean.amt", "mart.big", None), ["HIDDEN"])


async def test_steps_say_when_a_step_is_unknown_or_an_input_has_rows_of_older_sql(hw):
    await hw.import_sql("CREATE TABLE raw AS SELECT id, net AS cents, paid FROM till", "raw")
    await build(hw)
    await load(hw, "raw", "id,cents,paid\n2,1,true\n", "APPEND")
    await load_mart(hw)
    assert (await explained(hw))["stepGaps"] == []

    await hw.import_sql("CREATE TABLE raw AS SELECT id, net + tax AS cents, paid FROM till", "raw")
    await load(hw, "raw", "id,cents,paid\n3,1,true\n", "APPEND")
    await load_mart(hw)
    assert (await explained(hw))["stepGaps"] == ["MIXED_LINEAGE"]

    await store(hw, step("elsewhere", "raw", column=None))
    await load_raw(hw, 1)
    await load_mart(hw)
    prop = await explained(hw)
    assert (prop["stepGaps"], prop["stepsComplete"]) == (["COLUMNS_UNKNOWN"], False)


async def test_the_past_stays_as_it_was_answered_through_confirmations_and_late_lineage(hw):
    await build(hw)
    answered = {}

    async def note():
        answered[await now(hw)] = await answers_at(hw, None)

    await note()
    await hw.import_sql("CREATE TABLE raw AS SELECT id, net + 1 AS cents, paid FROM till", "raw")
    await note()
    await hw.import_sql("CREATE TABLE raw AS SELECT id, gross - 1 AS cents, done AS paid FROM till", "raw")
    assert await load_raw(hw, 5000)
    await note()
    await hw.import_sql(MART.replace("> 100", "> 99"), "mart")
    await hw.import_sql("CREATE TABLE raw AS SELECT id, tip * 2 AS cents, done AS paid FROM till", "raw")
    await load_raw(hw, 6000)
    assert await load_mart(hw)
    await note()

    assert list(answered.values()) == [
        (["raw.cents"], ["raw.id", "raw.paid"], ["cents / 100", "sum(amt) > 100"], 1),
        (["till.net"], ["till.id", "till.paid"], ["net + 1", "cents / 100", "sum(amt) > 100"], 1),
        (["till.gross"], ["till.done", "till.id"], ["gross - 1", "cents / 100", "sum(amt) > 100"], 1),
        (["till.tip"], ["till.done", "till.id"], ["tip * 2", "cents / 100", "sum(amt) > 99"], 2),
    ]
    assert {at: await answers_at(hw, at) for at in answered} == answered
