"""`diff`, and the counts of a sync."""

import json
import random
from collections import Counter

import pytest

from headwater.cli.undo import diff_lines, load_diff
from headwater.model.errors import NotFoundError
from tests.writing.openlineage.events import dataset, event, send
from tests.writing.syncs.undoing import CLERK, SYNC, counts, diff, numbered, prune_all, push, revert, version


def expected_changes(before, after, keyed):
    """What a diff must list, in any order."""
    if keyed:
        old, new = ({row["id"]: row for row in rows} for rows in (before, after))
        return [
            (
                "ADDED" if key not in old else "CHANGED" if key in new else "REMOVED",
                key,
                old.get(key),
                new.get(key),
            )
            for key in old | new
            if old.get(key) != new.get(key)
        ]
    old, new = (Counter(map(json.dumps, rows)) for rows in (before, after))
    return [
        *(("REMOVED", None, json.loads(row), None) for row in (old - new).elements()),
        *(("ADDED", None, None, json.loads(row)) for row in (new - old).elements()),
    ]


@pytest.mark.parametrize("keyed", [True, False])
async def test_any_two_versions_differ_by_what_their_rows_differ_and_a_sync_counts_that(hw, keyed):
    await hw.apply(f"datasets: [{{name: t, key: {'id' if keyed else '[]'}}}]")
    chance, states = random.Random(7), [[]]
    for how in ("SNAPSHOT", "SNAPSHOT", "ADD", "SNAPSHOT", "REVERT", "ADD"):
        ids = chance.sample(range(7), 4) if keyed else chance.choices(range(3), k=5)
        rows = [{"id": str(number), "v": chance.choice("ab")} for number in ids]
        if how == "REVERT":
            sync = await revert(hw, len(states) - 2)
        else:
            sync = await push(hw, rows, how if how != "ADD" else "UPDATE" if keyed else "APPEND")
        states.append(
            [row["data"] for row in (await version(hw, "rows { nodes { data } }"))["rows"]["nodes"]]
        )
        kinds = Counter(change[0] for change in expected_changes(*states[-2:], keyed))
        assert counts(sync) == (kinds["ADDED"], kinds["CHANGED"], kinds["REMOVED"])
        assert how != "REVERT" or states[-1] == states[-3]

    for start in (None, *range(1, len(states))):
        listed = await hw.one(
            """query($from: Int) { dataset(name: "t") { versions { nodes {
              number diff(from: $from) { totalCount nodes { kind key before after } } } } } }""",
            **{"from": start},
        )
        for end in listed["versions"]["nodes"]:
            wanted = expected_changes(states[start or end["number"] - 1], states[end["number"]], keyed)
            found = [tuple(change.values()) for change in end["diff"]["nodes"]]
            assert sorted(found, key=str) == sorted(wanted, key=str)
            assert end["diff"]["totalCount"] == len(wanted)


async def test_pages_list_each_change_once_and_more_versions_take_no_more_statements(hw):
    everything = f"""{{ datasets {{ nodes {{ syncs {{ nodes {{ {SYNC} }} }} versions {{ nodes {{
      diff {{ totalCount nodes {{ key }} }} diffSummary {{ added }} restoredFrom {{ number }} }} }} }} }} }}"""
    await hw.apply("datasets: [{name: t, columns: {v: {markings: [pii]}}}, {name: u, key: [id, v]}]" + CLERK)
    clerk = await hw.as_member("clerk")
    await push(hw, numbered(9, 9, 9, v="a"))
    await push(hw, numbered(1, 1, 1, 2, v="a"))
    await push(hw, numbered(1, v="a"))
    few = await clerk.statements(everything)

    paged, after = [], "null"
    for _ in range(4):
        selection = f"""diff(first: 2, after: {after}) {{
          nodes {{ kind key before after }} pageInfo {{ endCursor hasNextPage }} }}"""
        page = (await version(hw, selection, 2))["diff"]
        paged += [tuple(change.values()) for change in page["nodes"]]
        after = json.dumps(page["pageInfo"]["endCursor"])
        assert page["pageInfo"]["hasNextPage"] == (len(paged) < 7)
    assert paged == await diff(hw, 1, 2)

    for rows in (numbered(1, 2, 3, v="a|b"), numbered(3, v="a|b")):
        await push(hw, rows)
        await push(hw, rows, dataset="u")
    assert await clerk.statements(everything) == few
    composite = await hw.one('{ dataset(name: "u") { version { diff { nodes { key } } } } }')
    assert composite["version"]["diff"]["nodes"] == [{"key": r"1|a\|b"}, {"key": r"2|a\|b"}]


async def test_rows_are_paired_by_a_key_that_both_versions_have(hw):
    await hw.apply("datasets: [{name: t, key: id}]")
    old = [{"id": "1", "code": "a"}, {"id": "2", "code": "b"}, {"id": "3", "code": "b"}]
    await push(hw, old)
    await hw.apply("datasets: [{name: t, key: code}]")
    new = [{"id": "7", "code": "a"}, {"id": "8", "code": "b"}]
    assert counts(await push(hw, new)) == (1, 1, 2)
    assert await diff(hw) == [
        ("CHANGED", "a", old[0], new[0]),
        ("REMOVED", "b", old[1], None),
        ("REMOVED", "b", old[2], None),
        ("ADDED", "b", None, new[1]),
    ]
    await hw.import_sql("ALTER TABLE t RENAME COLUMN id TO ref")
    await hw.apply("datasets: [{name: t, key: ref}]")
    assert counts(await push(hw, [{"ref": row["id"], "code": row["code"]} for row in new])) == (0, 2, 0)
    assert await version(hw, "diffSummary { keyColumns }") == {"diffSummary": {"keyColumns": ["code"]}}


async def test_a_backing_projection_lends_its_key_to_a_dataset_without_one(hw):
    await hw.apply("""
        datasets: [{name: t}]
        object_types:
          - {name: T, primary_key: id, properties: {id: text}, projections: [{name: p, dataset: t, key_column: id}]}""")
    await push(hw, [{"id": "1", "v": 1}])
    assert counts(await push(hw, [{"id": "1", "v": 1.0}])) == (0, 1, 0)
    assert await diff(hw) == [("CHANGED", "1", {"id": "1", "v": 1}, {"id": "1", "v": 1.0})]


async def test_a_version_without_stored_rows_is_an_error_and_counts_outlast_pruning(hw):
    await hw.apply("datasets: [{name: t, key: id, columns: {v: {markings: [pii]}}}]" + CLERK)
    await push(hw, numbered(1, 2, v="a"))
    await push(hw, numbered(1, 2, v="b"))
    await send(hw, event("COMPLETE", "fill#1", 0, [], [dataset("elsewhere")]))
    assert (
        "stored elsewhere"
        in (await hw.error('{ dataset(name: "elsewhere") { version { diff { totalCount } } } }'))["message"]
    )
    await prune_all(hw)
    for selection, cause in (
        ("version(number: 2) { diff { totalCount } }", "version 1 were pruned"),
        ("version(number: 1) { diff(from: 2) { totalCount } }", "version 1 were pruned"),
        ("version { diff(from: 3) { totalCount } }", "has no version 3"),
    ):
        assert cause in (await hw.error(f'{{ dataset(name: "t") {{ {selection} }} }}'))["message"]
    producer = f"producer {{ ... on Sync {{ {SYNC} }} }}"
    assert counts((await version(hw, producer))["producer"]) == (0, 2, 0)
    assert counts((await version(await hw.as_member("clerk"), producer))["producer"]) == (None, None, None)


@pytest.mark.parametrize("key", ["id", "mail"])
async def test_nothing_that_a_caller_gets_depends_on_cells_that_are_hidden_from_it(hw, key):
    """Two datasets differ only in their marked cells, which change in one of them."""
    spec = f"key: {key}, columns: {{mail: {{markings: [pii]}}}}"
    await hw.apply(f"datasets: [{{name: t, {spec}}}, {{name: u, {spec}}}]" + CLERK)
    for name, mails in (("t", "abcdabcd"), ("u", "dcbawxyz")):
        rows = [
            {"id": i, "city": c, "mail": m} for i, c, m in zip("12341235", "pppppqpp", mails, strict=True)
        ]
        await push(hw, rows[:4], dataset=name)
        await push(hw, rows[4:], dataset=name)
    document = f"""query($name: String!) {{ health(kinds: [MASS_REMOVAL]) {{ totalCount }}
      dataset(name: $name) {{ version {{ producer {{ ... on Sync {{ {SYNC} }} }}
        diffSummary {{ added changed removed keyColumns hiddenColumns }}
        diff {{ totalCount edges {{ cursor node {{ kind key before after }} }} }} }} }} }}"""
    clerk = await hw.as_member("clerk")
    seen = await clerk.query(document, name="t")
    assert seen == await clerk.query(document, name="u")
    assert await hw.query(document, name="t") != await hw.query(document, name="u")
    assert seen["health"]["totalCount"] == 0
    found = seen["dataset"]["version"]
    assert "mail" not in json.dumps(found["diff"])
    assert found["diffSummary"]["hiddenColumns"] == ["mail"]
    assert counts(found["producer"]) == ((1, 1, 1) if key == "id" else (2, 0, 2))


async def test_the_command_words_each_change_and_says_what_it_leaves_out(hw):
    await hw.apply("datasets: [{name: t, key: id}]")
    with pytest.raises(NotFoundError, match="has no versions"):
        await load_diff(hw.writer, "t", None, None, None, 3)
    await push(hw, numbered(1, 2, v="a"))
    await push(hw, numbered(2, 3, 4, v="b"))
    assert diff_lines(await load_diff(hw.writer, "t", None, None, None, 3)) == [
        "t, version 1 to 2: 2 added, 1 changed, 1 removed.",
        '- 1  id: "1", v: "a"',
        '~ 2  v: "a" -> "b"',
        '+ 3  id: "3", v: "b"',
        "... and 1 more. See --limit.",
    ]


async def test_the_command_shows_long_cells_where_they_differ(hw):
    await hw.apply("datasets: [{name: t, key: id}]")
    await push(hw, numbered(1, v="x" * 5000 + "old"))
    await push(hw, numbered(1, 2, v="x" * 5000 + "new"))
    report = await load_diff(hw.writer, "t", None, None, None, 3)
    assert diff_lines(report)[1:] == [
        f'~ 1  v: …{"x" * 20}old" -> …{"x" * 20}new"',
        f'+ 2  id: "2", v: "{"x" * 119}…',
    ]
    assert report["rows"][1]["after"]["v"] == "x" * 5000 + "new"
