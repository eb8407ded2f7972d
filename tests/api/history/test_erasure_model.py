"""After an erasure among random changes, the past of the other objects is what was answered then, or unknown."""

import os
from random import Random

import pytest

from tests.api.history.test_erasure import ERASE, versions_of
from tests.api.history.test_model import (
    AFFECTED,
    HISTORY,
    NOW,
    OBJECTS,
    THEN,
    about_each,
    clock,
    define,
    differences,
    play,
    watching,
)

DATASETS = "a", "b", "groups", "pairs", "readings"
VALUES_THEN = about_each("objectAt", "at: $at", "properties lineage { ...Lineage }", "($at: DateTime!)")


def listed(found):
    parts = "at", "kind", "property", "before", "after", "incoming"
    return [[node[part] for part in parts] for node in found["history"]["nodes"]] if found else []


async def past_with_links(hw, at):
    """The objects at a time, without those whose links an erasure has made unknown."""
    response = await hw.response(THEN, at=at)
    refused = {error["path"][0]: error["extensions"]["code"] for error in response.get("errors", ())}
    assert set(refused.values()) <= {"UNKNOWN_PAST"}
    return {name: answer for name, answer in response["data"].items() if name not in refused}


@pytest.mark.parametrize("seed", range(int(os.environ.get("ERASURE_SEEDS", "1"))))
async def test_an_erasure_changes_nothing_else_in_silence(hw, seed):
    random, last, times, syncs = Random(seed), {}, [], []
    await define(hw, "q", "backing")
    for _ in range(2):
        for _ in range(14):
            syncs.append(await play(hw, random, last, 0))
            times.append(await clock(hw))
        type_name, key = random.choice([*OBJECTS, *OBJECTS[:3]])
        erased = type_name + key
        asked = random.sample(times, 2)
        then = [await hw.query(VALUES_THEN, at=at) for at in asked]
        linked = await past_with_links(hw, asked[0])
        before, histories = await hw.query(NOW), await hw.query(HISTORY)
        versions = {name: await versions_of(hw, name) for name in DATASETS}
        async with watching(hw) as fired:
            await hw.query(ERASE, type=type_name, key=key)
            after = await hw.query(NOW)
            assert await fired() == sorted(
                name for name in after if differences(before[name], after[name], True)
            )

        for at, answered in zip(asked, then, strict=True):
            assert await hw.query(VALUES_THEN, at=at) == answered | {erased: None}
        for name, answered in (await past_with_links(hw, asked[0])).items():
            assert answered == (None if name == erased else linked[name])
        for name, found in (await hw.query(HISTORY)).items():
            if name == erased:
                assert found is None and after[name] is None
                continue
            assert (after[name] or {}).get("properties") == (before[name] or {}).get("properties")
            earlier = listed(histories[name])
            lost = [change for change in earlier if change not in listed(found)]
            assert all(key in change[3:5] and change[0] <= found["history"]["knownSince"] for change in lost)
            # Only a one-to-one link that the erased object's edit had overridden can come back.
            assert all(change[1:3] == ["LINKED", "twin"] for change in listed(found) if change not in earlier)
        for name, stored in versions.items():
            columns = ["k", "other"] if name == "pairs" else ["k"]
            own = (name == "groups") == (type_name == "Group")
            left = [
                [row for row in rows if not own or key not in map(row["data"].get, columns)]
                for rows in stored
            ]
            assert await versions_of(hw, name) == left

    for sync in filter(None, syncs[-6:]):
        affected = (await hw.one(f'{{ node(id: "{sync["id"]}") {{ ... on Sync {{ {AFFECTED} }} }} }}'))[
            "affectedObjects"
        ]
        gone = {"key": key, "objectType": {"name": type_name}}
        assert affected["nodes"] == [node for node in sync["affectedObjects"]["nodes"] if node != gone]
        assert affected["totalCount"] == len(affected["nodes"])
