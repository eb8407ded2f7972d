"""A source renames a column: the errors lead to steps that work, and the history is what the manual says."""

from headwater.calls.history import load_history
from headwater.writing.syncs import reverting
from headwater.writing.syncs.running import sync_file
from tests.writing.syncs.undoing import load


def workspace(columns, key="id", file=""):
    return f"""
name: w
datasets: [{{name: t, key: {key}, {file}}}]
object_types:
  - name: T
    primary_key: id
    properties: {{id: text, v: text, note: text}}
    projections: [{{name: p, dataset: t, key_column: {key}, columns: {{{columns}}}}}]
"""


async def changes(hw, name):
    report = await load_history(hw.writer, "T", "1", name)
    return [(change["kind"], change["after"]) for change in reversed(report["changes"])]


async def test_a_sync_and_a_revert_each_name_a_fix_that_is_open_to_them(hw):
    await hw.apply(workspace("v: old"))
    await load(hw, "id,old\n1,a\n")
    refused = await sync_file(hw.writer, "t", None, hw.write("new.csv", "id,new\n1,a\n"), None)
    assert "Add it, or take it out of the projection. If it was renamed, change" in refused.failure()

    await hw.apply(workspace(""))
    await load(hw, "id,new\n1,a\n")
    await hw.apply(workspace("v: new"))
    assert await changes(hw, "v") == [("CREATED", "a"), ("CHANGED", None), ("CHANGED", "a")]

    assert (await reverting.revert(hw.writer, "t", None, 1)).failure() == (
        "The revert of t was aborted, and changed nothing. The rows have no column 'new', which an object type "
        "reads. Choose a version that has it, or take it out of the projection."
    )
    await hw.apply(workspace(""))
    assert (await reverting.revert(hw.writer, "t", None, 1)).run.error is None


async def test_objects_keep_their_edits_when_the_key_column_is_renamed(hw):
    hw.write("t.csv", "id,v\n1,a\n")
    await hw.apply(workspace("v: v", file="file: t.csv"))
    await hw.query('mutation { editObject(type: "T", key: "1", set: {note: "kept"}) { id } }')
    hw.write("t.csv", "code,v\n1,a\n")
    await hw.apply(workspace("v: v", "code", "file: t.csv"))
    assert (await changes(hw, "note"))[-2:] == [("DELETED", None), ("RESTORED", "kept")]
