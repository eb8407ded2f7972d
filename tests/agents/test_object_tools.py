"""The tools that ask about one object say what is withheld, and what is no longer known."""

import re
from datetime import UTC, datetime

from headwater.agents.answers import MOST_CHARACTERS
from headwater.writing.syncs.pruning import prune
from tests.agents.clients import Agent

TREE = {"type": "Tree", "key": "8"}
EDIT = 'mutation($set: JSON!) { editObject(type: "Tree", key: "8", set: $set) { key } }'


async def test_explain_gives_the_row_or_edit_behind_a_value_now_and_earlier(orchard):
    agent, earlier = Agent(orchard), datetime.now(UTC).isoformat()
    answer = await agent("explain", type="Tree", key=8, property="height")
    assert answer.startswith("The value height of Tree 8 is 2.5, from farm.trees version 1, line 3")
    assert '- farm.trees.height = "height_cm / 100.0"' in answer
    assert "- raw.survey.height_cm" in answer

    await orchard.query(EDIT, set={"height": 4})
    edited = await agent("explain", **TREE, property="height")
    assert "from an edit by owner" in edited
    assert "Values that it won over (1):\n- 2.5, from farm.trees" in edited
    assert "- height = 2.5, from farm.trees" in await agent("explain", **TREE, at=earlier)
    assert "height of Tree 8" in await agent("trust", name="Tree", key=8, column="height")
    assert "Did you mean 'Tree'?" in await agent.error("explain", type="tree", key="8")
    assert "Did you mean 'height'?" in await agent.error("history", **TREE, property="hight")

    await orchard.query('mutation { deleteObject(type: "Tree", key: "8") { __typename } }')
    assert "no longer exists" in await agent.error("explain", **TREE)
    assert "The object no longer exists." in await agent("history", **TREE)


async def test_a_caller_without_a_clearance_is_told_what_is_withheld(orchard):
    picker = Agent(await orchard.as_member("picker-app"))
    for tool in ("explain", "history"):
        answer = await picker(tool, **TREE)
        assert "Hidden from you: all about planter. You lack a clearance for personal." in answer
        assert "crew" not in answer
        assert "clearance for personal" in await picker.error(tool, **TREE, property="planter")
    answer = await picker("explain", **TREE, property="height")
    assert "from a hidden dataset" in answer
    assert "Hidden from you: 1 root column." in answer


async def test_history_pages_through_huge_values_and_says_when_it_is_incomplete(orchard):
    agent = Agent(orchard)
    for number in range(21):
        await orchard.query(EDIT, set={"planter": f"{number}" + "\n" * 5000})
    first = await agent("history", **TREE, property="planter", limit=200)
    assert len(first) <= MOST_CHARACTERS
    assert first.count("\n- ") == 20
    (cursor,) = re.findall(r'Cut off: \d older changes\. .* `after`: "(.*)"', first)
    assert '"crew south" -> "0\\n' in await agent("history", **TREE, property="planter", after=cursor)
    assert len(await agent("explain", **TREE, property="planter")) < 2000

    row = {"id": "8", "variety": "cox", "planter": "crew south", "plot_id": 2}
    await orchard.sync("farm.trees", [row | {"height": 9}])
    assert [done async for done in prune(orchard.writer, None, keep_versions=1, keep_days=0)]
    pruned = await agent("history", **TREE, property="height")
    assert "INCOMPLETE" in pruned.splitlines()[0]
    assert "is not fully known" in pruned
