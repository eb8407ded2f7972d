"""After random syncs, edits, deletions, reverts, prunes and redefinitions, the past is what the API answered then."""

import asyncio
import os
from contextlib import asynccontextmanager
from random import Random

import pytest

from headwater.reading.changes import watch_objects
from headwater.reading.event_streams import EventStreams
from headwater.reading.reader import Reader
from headwater.store.db.notifications import NotificationTopic
from headwater.writing.syncs.pruning import prune

SEEDS = range(int(os.environ.get("HISTORY_SEEDS", "3")))
WORKSPACE = """
datasets: [{name: a, key: k}, {name: b, key: k}, {name: groups, key: k}, {name: pairs}, {name: readings}]
object_types:
  - name: Group
    primary_key: k
    properties: {k: text, p: text}
    projections: [{name: groups, dataset: groups, key_column: k, columns: {p: p}}]
  - name: Thing
    primary_key: k
    properties: {k: text, p: text, q: text, level: {type: integer, telemetry: true}}
    projections:
      - {name: a, dataset: a, key_column: k, columns: {p: p, q: Q_COLUMN}}
      - {name: b, role: B_ROLE, dataset: b, key_column: k, columns: {p: p}, conflicts: most_recent, time_column: t}
      - {name: readings, role: telemetry, dataset: readings, key_column: k, time_column: t, columns: {level: n}}
    links:
      - {name: group, target: Group, cardinality: many_to_one, projection: a, column: other}
      - {name: twin, target: Thing, cardinality: one_to_one, projection: b, column: other}
      - {name: likes, target: Thing, cardinality: many_to_many, dataset: pairs, key_column: k, column: other}
"""
KEYS = "123"
OBJECTS = [(type_name, key) for type_name in ("Thing", "Group") for key in KEYS]
TIMES = "2001-01-01T00:00:00Z", "2002-01-01T00:00:00Z", "2999-01-01T00:00:00Z"

EXPLAINED = """
fragment Lineage on ObjectLineage { existence { source { ...Source } } sources { key }
  properties { name value removed source { ...Source } column { name } origins { columns { name } }
    candidates { value source { ...Source } } replaced { value } resolution { sourceAt editedAt } } }
fragment Source on LineageSource { key
  ... on ProjectionSource { projection { id } run { id } datasetVersion { id } row { index line data sync { id } } }
  ... on EditSource { commit { id } } ... on TelemetrySource { at commit { id } datasetVersion { id } } }"""
LINKS = "nodes { linkType { name } source { key } target { key } lineage { targetKey { changedAt } } }"
CHANGES = """complete knownSince totalCount pageInfo { hasNextPage endCursor }
  nodes { kind at property before after incoming commit { id } sync { id } }"""


def about_each(field, arguments, selection, variables=""):
    fields = (
        f'{type_name}{key}: {field}(type: "{type_name}", key: "{key}" {arguments}) {{ {selection} }}'
        for type_name, key in OBJECTS
    )
    return f"query {variables} {{ {' '.join(fields)} }}" + (EXPLAINED if "...Lineage" in selection else "")


NOW = about_each(
    "object",
    "",
    f"""properties lineage {{ ...Lineage }} ages: lineage {{ properties {{ name changedAt }} }}
    links {{ {LINKS} }} incoming: links(incoming: true) {{ {LINKS} }}""",
)
PAST_LINKS = "nodes { linkType { name } key }"
THEN = about_each(
    "objectAt",
    "at: $at",
    f"properties lineage {{ ...Lineage }} links {{ {PAST_LINKS} }} incoming: links(incoming: true) {{ {PAST_LINKS} }}",
    "($at: DateTime!)",
)
HISTORY = about_each(
    "object", "includeDeleted: true", f"history(incoming: true, first: 1000) {{ {CHANGES} }}"
)
POINTS = about_each("object", "", 'points(property: "level") { nodes { at value } }').replace(
    "Group", "Other"
)
AFFECTED = "id status affectedObjects { totalCount nodes { key objectType { name } } }"


def random_rows(random, name, last):
    """Mostly the rows of last time, so that snapshots carry some over."""
    rows = [row for row in last if random.random() < 0.7]
    for key in random.sample(KEYS, random.randrange(4)):
        if name in ("pairs", "readings") or key not in {row["k"] for row in rows}:
            row = {
                "k": key,
                "t": random.choice(TIMES),
                "n": random.randrange(3),
                "other": random.choice(["", *KEYS]),
            }
            rows.insert(random.randint(0, len(rows)), row | {p: random.choice(["", "x", "y"]) for p in "pq"})
    return rows


async def play(hw, random, last, pruning):
    """Make one random move, which may be refused. Returns its sync, if it was one."""
    type_name, key = random.choice([*OBJECTS, *OBJECTS[:3]])
    target = f'type: "{type_name}", key: "{key}"'
    name = random.choice(["a", "a", "a", "b", "b", "groups", "pairs", "readings"])
    moves = ["sync", "revert", "edit", "link", "point", "delete", "restore", "redefine", "prune"]
    move = random.choices(moves, [14, 2, 6, 6, 2, 1, 2, 1, pruning])[0]
    if move == "sync":
        how = random.choice(["SNAPSHOT", "SNAPSHOT", "SNAPSHOT", "UPDATE", "APPEND"])
        rows = last[name] = random_rows(random, name, last.get(name, []))
        if how == "UPDATE":
            rows = [{column: row[column] for column in ["k", *random.sample(list(row), 3)]} for row in rows]
        field = f'syncRows(dataset: "{name}", type: {how}, rows: $rows)'
        document = f"mutation($rows: [JSON!]!) {{ {field} {{ {AFFECTED} }} }}"
        return await hw.one(document, rows=rows)
    if move == "revert":
        number = random.randint(1, 3)
        response = await hw.response(
            f'mutation {{ revertDataset(dataset: "{name}", toVersion: {number}) {{ {AFFECTED} }} }}'
        )
        return response["data"] and response["data"]["revertDataset"]
    if move == "redefine":
        await define(hw, random.choice("pq"), random.choice(["backing", "enrichment"]))
    elif move == "prune":
        async for _ in prune(hw.writer, None, keep_versions=random.randint(1, 2), keep_days=0):
            pass
    else:
        prop, link = (
            random.choice("pq" if type_name == "Thing" else "p"),
            random.choice(["group", "twin", "likes"]),
        )
        change = random.choice(
            [f'set: {{{prop}: "{random.choice("xyz")}"}}', f'unset: ["{prop}"]', f'reset: ["{prop}"]']
        )
        how, other = random.choice(["ADD", "ADD", "REMOVE", "RESET"]), random.choice(KEYS)
        point = f'{{at: "{random.choice(TIMES)}", value: {random.randrange(3)}}}'
        field = {
            "edit": f"editObject({target}, {change})",
            "link": f'editLink(type: "Thing", key: "{key}", link: "{link}", targetKey: "{other}", change: {how})',
            "point": f'appendTelemetry(type: "Thing", key: "{key}", property: "level", points: {point})',
        }.get(move, f"{move}Object({target})")
        errors = (await hw.response(f"mutation {{ {field} {{ id }} }}")).get("errors", [])
        assert all(error["extensions"]["code"] != "INTERNAL_SERVER_ERROR" for error in errors), errors
    return None


async def define(hw, column, role):
    await hw.apply(WORKSPACE.replace("Q_COLUMN", column).replace("B_ROLE", role))


def links_of(answer):
    if answer is None:
        return set()
    return {(link["linkType"]["name"], link["target"]["key"], False) for link in answer["links"]["nodes"]} | {
        (link["linkType"]["name"], link["source"]["key"], True) for link in answer["incoming"]["nodes"]
    }


def as_past(answer):
    """What `objectAt` must give for the time of this answer."""
    links = {
        side: {"nodes": [{"linkType": link["linkType"], **link[far]} for link in answer[side]["nodes"]]}
        for side, far in (("links", "target"), ("incoming", "source"))
    }
    return {part: answer[part] for part in ("properties", "lineage")} | links


def differences(before, after, existed):
    """As (kind, property, before, after, incoming)."""
    found = [
        ("LINKED", name, None, key, incoming) for name, key, incoming in links_of(after) - links_of(before)
    ]
    found += [
        ("UNLINKED", name, key, None, incoming) for name, key, incoming in links_of(before) - links_of(after)
    ]
    old, new = before and before["properties"], after and after["properties"]
    if old and new:
        found += [("CHANGED", name, old[name], new[name], False) for name in new if old[name] != new[name]]
    elif old or new:
        found.append(("DELETED" if old else "RESTORED" if existed else "CREATED", None, old, new, False))
    return sorted(found, key=repr)


async def clock(hw):
    async with hw.writer.database.transaction() as tx:
        return (await tx.value("SELECT clock_timestamp()")).isoformat(timespec="microseconds")


@asynccontextmanager
async def watching(hw):
    """Yields a function that gives the objects that `objectChanged` has fired for since it was last called."""
    writer, streams = hw.writer, EventStreams(hw.writer.database, hw.writer.settings)
    async with Reader(writer.database, writer.viewer, writer.settings) as reader:
        watches = {f"{name}{key}": await watch_objects(reader, name, key) for name, key in OBJECTS}
    interests = {interest for watch in watches.values() for interest in watch.interests}

    async def fired():
        async with writer.database.transaction() as tx:
            await tx.execute("SELECT pg_notify(current_schema(), 'edge 0 0')")
        heard = []
        async with Reader(writer.database, writer.viewer, writer.settings) as reader:
            while (event := await asyncio.wait_for(anext(stream), 30)).asset_id:
                for name, watch in watches.items():
                    if event[:2] in watch.interests and await watch.read(reader, event):
                        heard.append(name)
        return sorted(heard)

    try:
        async with streams.open([*interests, (NotificationTopic.EDGE, 0)]) as stream:
            yield fired
    finally:
        await streams.aclose()


async def points_of(hw):
    answers = await hw.query(POINTS)
    return {name: found and sorted(map(repr, found["points"]["nodes"])) for name, found in answers.items()}


@pytest.mark.parametrize("seed", SEEDS)
async def test_the_past_is_what_was_answered_and_history_is_its_differences(hw, seed):
    random, last, pruning = Random(seed), {}, 2 * (seed % 3 == 2)
    await define(hw, "q", "backing")
    steps = [(await clock(hw), await hw.query(NOW))]
    expected = {name: [] for name in steps[0][1]}
    points = await points_of(hw)
    async with watching(hw) as fired:
        for step in range(1, 46):
            sync = await play(hw, random, last, pruning)
            steps.append((await clock(hw), await hw.query(NOW)))
            (_, before), (_, after) = steps[-2:]
            changed = {name: differences(before[name], after[name], expected[name]) for name in after}
            for name, found in changed.items():
                expected[name] += [(step, *change) for change in found]
            earlier_points, points = points, await points_of(hw)
            heard = [
                name
                for name in sorted(after)
                if changed[name] or points.get(name) != earlier_points.get(name)
            ]
            assert await fired() == heard, f"step {step}"
            if sync:
                own = {name for name, found in changed.items() if any(not change[4] for change in found)}
                affected = sync["affectedObjects"]
                assert {node["objectType"]["name"] + node["key"] for node in affected["nodes"]} == own, (
                    f"step {step}"
                )
                assert affected["totalCount"] == len(own)

    def step_at(time):
        return next(step for step, (ended, _) in enumerate(steps) if ended[:26] >= time[:26])

    unknown = 0
    for step, (at, answered) in enumerate(steps):
        response = await hw.response(THEN, at=at)
        refused = {error["path"][0]: error["extensions"]["code"] for error in response.get("errors", [])}
        assert set(refused.values()) <= ({"UNKNOWN_PAST"} if pruning and step < len(steps) - 1 else set())
        unknown += len(refused)
        for name in answered.keys() - refused.keys():
            then = answered[name] and as_past(answered[name])
            assert response["data"][name] == then, f"{name} at step {step}"
    assert unknown < 3 * len(steps)

    for name, found in (await hw.query(HISTORY)).items():
        history = (
            found["history"]
            if found
            else {"complete": True, "knownSince": None, "nodes": [], "totalCount": 0}
        )
        assert history["complete"] == (history["knownSince"] is None) and (pruning or history["complete"])
        parts = "kind", "property", "before", "after", "incoming"
        listed = [(step_at(node["at"]), *(node[part] for part in parts)) for node in history["nodes"]]
        assert [change[0] for change in listed] == sorted((change[0] for change in listed), reverse=True)
        assert history["totalCount"] == len(listed)
        known = step_at(history["knownSince"]) if history["knownSince"] else 0
        assert sorted((c for c in listed if c[0] > known), key=repr) == sorted(
            (c for c in expected[name] if c[0] > known), key=repr
        )
        assert all(change in expected[name] for change in listed if change[2])

        final = steps[-1][1][name]
        ages = {prop["name"]: prop["changedAt"] for prop in final["ages"]["properties"]} if final else {}
        for prop, changed_at in ages.items():
            real = max(c[0] for c in expected[name] if c[2] == prop or c[1] in ("CREATED", "RESTORED"))
            assert step_at(changed_at) == real if changed_at else pruning
        for link in final["links"]["nodes"] if final else ():
            made = "LINKED", link["linkType"]["name"], None, link["target"]["key"], False
            real = max(change[0] for change in expected[name] if change[1:] == made)
            assert step_at(link["lineage"]["targetKey"]["changedAt"]) == real
