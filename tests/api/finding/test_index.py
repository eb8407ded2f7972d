"""The index of values agrees with the function that decides values, whatever changes them."""

import os
from random import Random

import pytest
import yaml

from headwater.model.errors import ForbiddenError, HeadwaterError, NotFoundError
from headwater.writing.backups import back_up, restore
from headwater.writing.finding.rebuilding import reindex
from headwater.writing.syncs.pruning import prune
from headwater.writing.upgrading import upgrade_store
from tests.api.finding.asking import SEARCH, by, expected, keys, refusal, searched

KEYS = "1234"
TIMES = ["2001-01-01T00:00:00Z", "2002-01-01T00:00:00Z", "2999-01-01T00:00:00Z"]
CELLS = {
    "p": ["", "x", "Y", "z"],
    "q": ["", "1", "-999", "2,5", "1,000", "3.25", "30"],
    "level": ["", "1", "2", "3"],
}
STATE = """{ objectType(name: "Thing") { properties { name indexed } objects { nodes { properties } } } }"""


def workspace(flags):
    """One of several definitions of the same type. Each flag changes something that decides or indexes values."""
    projections = [
        {"name": "a", "dataset": "a", "key_column": "k", "columns": {"p": "p", "q": "q"}},
        {
            "name": "b",
            "dataset": "b",
            "key_column": "owner" if "rekeyed" in flags else "k",
            "time_column": "t",
        }
        | {"columns": {"p": "q" if "remapped" in flags else "p"}}
        | {"conflicts": "edits_win" if "edits win" in flags else "most_recent"}
        | {"role": "enrichment" if "enriches" in flags else "backing"},
        {"name": "points", "dataset": "points", "key_column": "k", "role": "telemetry", "time_column": "t"}
        | {"columns": {"level": "level"}},
    ]
    properties = {
        "k": {"type": "text" if "text key" in flags else "integer"},
        "p": {"type": "text", "indexed": True},
        "q": {"type": "text" if "retyped" in flags else "number", "indexed": "unindexed" not in flags},
        "level": {"type": "integer", "telemetry": True, "indexed": True},
    }
    thing = {"name": "Thing", "primary_key": "k", "title": "q" if "retitled" in flags else "p"}
    thing |= {"properties": properties, "projections": projections[:: -1 if "reordered" in flags else 1]}
    read = {"missing": ["-999"]} if "marks" in flags else {}
    datasets = [{"name": "a", "key": "k", "read": read}, {"name": "b", "key": "k"}, {"name": "points"}]
    return yaml.safe_dump({"datasets": datasets, "object_types": [thing]}), properties


FLAGS = [
    "rekeyed",
    "remapped",
    "edits win",
    "enriches",
    "text key",
    "retyped",
    "unindexed",
    "retitled",
    "reordered",
]


async def play(hw, random, flags):
    """Try one write. It may be refused, and must then leave the index as it was."""
    key, prop = random.choice(KEYS), random.choice("pq")
    target = f'type: "Thing", key: "{key}"'
    moves = {
        f'editObject({target}, set: {{{prop}: "{random.randrange(40)}"}}) {{ id }}': 4,
        f'editObject({target}, {random.choice(["unset", "reset"])}: ["{prop}"]) {{ id }}': 2,
        f"{random.choice(['delete', 'restore', 'restore'])}Object({target}) {{ id }}": 2,
        f'appendTelemetry({target}, property: "level", points: {{at: "{random.choice(TIMES)}", value: 7}}) {{ id }}': 1,
        f'revertDataset(dataset: "{random.choice("ab")}", toVersion: {random.randint(1, 4)}) {{ id }}': 2,
        f"eraseObject({target}) {{ rows }}": 1,
        "sync": 12,
        "redefine": 4,
        "prune": 0.5,
    }
    (move,) = random.choices(list(moves), list(moves.values()))
    if move == "sync":
        name = random.choice(["a", "a", "b", "b", "points"])
        how = random.choice(["SNAPSHOT", "APPEND" if name == "points" else "UPDATE", "APPEND"])
        left_out = random.choice(["p", "q", "t", "owner"]) if how == "UPDATE" else None
        rows = [
            {"k": k, "t": random.choice(TIMES), "owner": KEYS[int(k) % 4]}
            | {column: random.choice(cells) for column, cells in CELLS.items()}
            for k in random.sample(KEYS, random.randint(1, 3))
        ]
        await hw.sync(
            name, [{column: row[column] for column in row if column != left_out} for row in rows], how
        )
    elif move == "redefine":
        wanted = flags ^ {random.choice([*FLAGS, "marks", "marks"])}
        try:
            await hw.apply(workspace(wanted)[0], allow_drop=True)
        except HeadwaterError:
            return flags
        return wanted
    elif move == "prune":
        async for _ in prune(hw.writer, keep_versions=1, keep_days=0):
            pass
    else:
        response = await hw.response(f"mutation {{ {move} }}")
        assert "INTERNAL_SERVER_ERROR" not in str(response)
    return flags


async def check(hw, flags):
    properties, state = workspace(flags)[1], await hw.one(STATE)
    kinds = {name: prop["type"] for name, prop in properties.items()}
    items = [node["properties"] for node in state["objects"]["nodes"]]
    assert [prop["name"] for prop in state["properties"] if not prop["indexed"]] == (
        ["q"] if "unindexed" in flags and "retitled" not in flags else []
    )
    # Each object is found by exactly its values, and no other object has entries.
    lists = {
        f"o{n}": [
            {"field": name, **({"isNull": True} if value is None else {"eq": value})}
            for name, value in item.items()
        ]
        for n, item in enumerate(items)
    }
    fields = " ".join(f"{name}: objects(where: ${name}) {{ nodes {{ key }} }}" for name in lists)
    declared = "".join(f", ${name}: [Condition!]" for name in lists)
    found = await hw.one(
        f"""query($by: [Ordering!]{declared}) {{ objectType(name: "Thing") {{ {fields}
          all: objects(where: {{field: "p", ne: "?"}}, orderBy: $by) {{ totalCount nodes {{ key }} }} }} }}""",
        by=by("q", "-level"),
        **lists,
    )
    assert [found[name]["nodes"] for name in lists] == [[{"key": str(item["k"])}] for item in items]
    in_order = [{"key": str(item["k"])} for item in expected(items, kinds, orderBy=by("q", "-level"))]
    assert found["all"] == {"totalCount": len(items), "nodes": in_order}
    assert [done.corrected for done in await reindex(hw.writer)] == [0]


@pytest.mark.parametrize("seed", range(int(os.environ.get("INDEX_SEEDS", "2"))))
async def test_the_index_holds_the_decided_values_after_every_write(hw, seed):
    random, flags = Random(seed), set()
    await hw.apply(workspace(flags)[0])
    for _ in range(60):
        flags = await play(hw, random, flags)
        await check(hw, flags)


async def test_an_append_that_brings_a_mark_for_no_value_reindexes_the_rows_that_it_leaves_alone(hw):
    await hw.apply(workspace(set())[0])
    await hw.sync("a", [{"k": 1, "p": "x", "q": "-999"}])
    await hw.apply(workspace({"marks"})[0])
    await hw.sync("a", [{"k": 2, "p": "x", "q": "5"}], "APPEND")
    assert await keys(hw, "Thing", where=[{"field": "q", "isNull": True}]) == ["1"]
    await check(hw, {"marks"})


async def entries(hw, statement="SELECT count(*) FROM indexed_value"):
    async with hw.writer.database.transaction() as tx:
        return await tx.value(statement)


async def test_entries_go_with_an_erased_object_a_property_that_stops_asking_and_a_dropped_type(hw):
    await hw.apply(workspace(set())[0])
    await hw.sync("a", [{"k": 1, "p": "Ada", "q": 1}, {"k": 2, "p": "Bo", "q": 2}])
    assert await entries(hw) == 8
    await hw.query('mutation { eraseObject(type: "Thing", key: "1") { rows } }')
    assert (await entries(hw), await searched(hw, "ada")) == (4, [])
    await hw.apply(workspace({"unindexed"})[0])
    assert await entries(hw) == 3
    await hw.apply("datasets: [{name: a, key: k}]", allow_drop=True)
    assert await entries(hw) == 0


async def test_a_rebuild_mends_a_damaged_index_and_counts_what_was_wrong(orchard):
    before = await keys(orchard, "Tree", orderBy=by("variety"))
    await entries(
        orchard,
        """WITH plot AS (SELECT * FROM indexed_value WHERE folded = '1'),
        wrong AS (UPDATE indexed_value SET sort_key = 'x' WHERE folded = '007'),
        stray AS (INSERT INTO indexed_value SELECT property_id, 999, 'x', 'x' FROM plot)
        DELETE FROM indexed_value WHERE folded = '8'""",
    )
    assert [(done.type, done.properties, done.corrected) for done in await reindex(orchard.writer)] == [
        ("Plot", ("id", "name"), 1),
        ("Tree", ("id", "variety"), 2),
    ]
    assert await keys(orchard, "Tree", keys=before, orderBy=by("variety")) == before
    with pytest.raises(NotFoundError, match="Did you mean 'Tree'"):
        await reindex(orchard.writer, "Tre")
    with pytest.raises(ForbiddenError):
        await reindex((await orchard.as_member("picker-app")).writer)


async def test_an_index_that_is_not_built_yet_is_never_read_and_an_upgrade_or_a_restore_builds_it(orchard):
    found = await searched(orchard, "0")
    unbuild = "WITH gone AS (DELETE FROM indexed_value) UPDATE indexed_property SET built = false"
    await entries(orchard, unbuild)
    await orchard.query('mutation { editObject(type: "Tree", key: "10", set: {variety: "Quince"}) { id } }')
    assert await keys(orchard, "Tree", search="quince") == ["10"]
    assert "UNAVAILABLE: The objects that an earlier release" in await refusal(orchard, SEARCH, text="quince")
    await back_up(orchard.writer, orchard.folder / "backup.zip")

    await upgrade_store(orchard.writer)
    assert (await searched(orchard, "quince"), await searched(orchard, "0")) == (["10"], found)
    await restore(orchard.writer, orchard.folder / "backup.zip", replace=True)
    assert (await searched(orchard, "quince"), await searched(orchard, "0")) == (["10"], found)
