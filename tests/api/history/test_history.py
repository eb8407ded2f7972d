"""What an object was before, and who changed it."""

from tests.api.objects.test_explanations import tree

CHANGE = """kind property before after redefined commit { action { action } } sync { trigger }
  source { kind ... on ProjectionSource { datasetVersion { number } row { line } } }"""
HISTORY = f"""query($type: String = "Tree", $key: String!, $property: String, $first: Int = 100, $after: String) {{
  object(type: $type, key: $key, includeDeleted: true) {{ history(property: $property, first: $first, after: $after) {{
    complete totalCount pageInfo {{ hasNextPage endCursor }} nodes {{ at {CHANGE} }} }} }} }}"""
AT = 'query($key: String!, $at: DateTime!) { objectAt(type: "Tree", key: $key, at: $at) { properties } }'
FUTURE = "2999-01-01T00:00:00Z"


async def history(hw, key, prop=None, **variables):
    return (await hw.one(HISTORY, key=key, property=prop, **variables))["history"]


async def changes(hw, key, prop=None):
    return [(node["kind"], node["before"], node["after"]) for node in (await history(hw, key, prop))["nodes"]]


async def mutate(hw, field, arguments, selection="id"):
    return await hw.one(f'mutation {{ {field}(type: "Tree", {arguments}) {{ {selection} }} }}')


async def explained(hw, key, prop, selection):
    document = f"""{{ object(type: "Tree", key: "{key}") {{ lineage {{ property(name: "{prop}")
      {{ {selection} }} }} }} }}"""
    return (await hw.one(document))["lineage"]["property"]


async def test_history_has_each_real_change_with_its_source_and_outlasts_the_object(orchard):
    for rows in ([tree("t", "1")], [tree("u", "1"), tree("t", "1.0")], [tree("u", "1"), tree("t", "2")]):
        await orchard.sync("farm.trees", rows)
    for height, action in ((3, "first"), (4, "second"), (4, "again")):
        await mutate(
            orchard, "editObject", f'key: "t", set: {{height: {height}}}, action: {{action: "{action}"}}'
        )
    await mutate(orchard, "editObject", 'key: "t", reset: ["height"], action: {action: "undo"}')
    await orchard.sync("farm.trees", [tree("u", "1")])

    def version(number, line):
        return {"kind": "PROJECTION", "datasetVersion": {"number": number}, "row": line and {"line": line}}

    found = await history(orchard, "t", "height")
    assert (found["complete"], found["totalCount"]) == (True, 6)
    assert [
        (
            n["kind"],
            n["before"],
            n["after"],
            n["source"],
            n["commit"] and n["commit"]["action"]["action"],
            n["sync"],
        )
        for n in found["nodes"]
    ] == [
        ("DELETED", 2, None, version(5, None), None, {"trigger": "PUSH"}),
        ("CHANGED", 4, 2, version(4, 2), "undo", None),
        ("CHANGED", 3, 4, {"kind": "EDIT"}, "second", None),
        ("CHANGED", 2, 3, {"kind": "EDIT"}, "first", None),
        ("CHANGED", 1, 2, version(4, 2), None, {"trigger": "PUSH"}),
        ("CREATED", None, 1, version(2, 1), None, {"trigger": "PUSH"}),
    ]
    for node in found["nodes"]:
        state = await orchard.one(AT, key="t", at=node["at"])
        assert (state and state["properties"]["height"]) == node["after"]
    assert await orchard.one(AT, key="t", at="2001-01-01T00:00:00Z") is None
    gone = await orchard.query(
        """{ plain: object(type: "Tree", key: "t") { id }
        object(type: "Tree", key: "t", includeDeleted:
          true) { exists title value(property: "height") lineage { restricted }
          diagram { __typename } links { totalCount } sourceDatasets { name } } }"""
    )
    assert gone == {
        "plain": None,
        "object": dict.fromkeys(["title", "value", "lineage", "diagram"])
        | {"exists": False, "links": {"totalCount": 0}, "sourceDatasets": []},
    }
    assert "Did you mean 'height'?" in (await orchard.error(HISTORY, key="t", property="hight"))["message"]


async def test_a_snapshot_is_the_version_applied_and_the_change_names_the_sync_that_brought_the_value(
    orchard,
):
    for others in ("a", "ab", "abc"):
        await orchard.sync("farm.trees", [*(tree(key, "1") for key in others), tree("t", "1")])
    source = "source { ... on ProjectionSource { datasetVersion { number createdAt } row { line } } }"
    height = await explained(orchard, "t", "height", f"changedAt {source} change {{ {source} }}")
    applied, brought = height["source"], height["change"]["source"]
    assert (applied["datasetVersion"]["number"], applied["row"]["line"]) == (4, 4)
    assert (brought["datasetVersion"]["number"], brought["row"]["line"]) == (2, 2)
    assert height["changedAt"] == brought["datasetVersion"]["createdAt"]


async def test_an_update_takes_no_credit_for_the_cells_that_it_leaves_out(orchard):
    source = "value source { kind ... on ProjectionSource { datasetVersion { number } row { line } } }"
    await orchard.sync(
        "lab.grades", [{"tree_id": "8", "grade": "A", "variety": "Ann", "tested_at": "2020-01-01"}]
    )
    await mutate(orchard, "editObject", 'key: "8", set: {variety: "Anne"}')
    for grade in "BC":
        await orchard.sync(
            "lab.grades", [{"tree_id": "9"}, {"tree_id": "8", "grade": grade, "tested_at": FUTURE}], "UPDATE"
        )
    variety = await explained(orchard, "8", "variety", f"{source} candidates {{ {source} }}")
    assert (variety["value"], variety["source"]) == ("Anne", {"kind": "EDIT"})
    assert [(c["value"], c["source"]["datasetVersion"]["number"]) for c in variety["candidates"]] == [
        ("Ann", 2),
        (
            (await orchard.one('{ dataset(name: "farm.trees") { version { rows { nodes { data } } } } }'))[
                "version"
            ]["rows"]["nodes"][1]["data"]["variety"],
            1,
        ),
    ]
    grade = (await explained(orchard, "8", "grade", source))["source"]
    assert (grade["datasetVersion"], grade["row"]) == ({"number": 4}, {"line": 2})

    await orchard.sync("farm.trees", [{"id": "007", "height": "9"}], "UPDATE")
    link = await orchard.one(
        f"""{{ object(type: "Tree", key: "007") {{ links(link: "plot") {{ nodes {{
          lineage {{ targetKey {{ {source} }} }} }} }} }} }}"""
    )
    assert link["links"]["nodes"][0]["lineage"]["targetKey"]["source"]["datasetVersion"] == {"number": 1}


async def test_a_point_keeps_its_time_and_the_version_that_brought_its_cell(orchard):
    orchard.rewrite("headwater.yaml", "file: moisture.csv", "file: moisture.csv, key: [tree_id, at]")
    await orchard.apply()
    reading = {"tree_id": "8", "at": FUTURE}
    brought = (await orchard.sync("farm.moisture", [reading | {"percent": 5}], "UPDATE"))["version"]["number"]
    await orchard.sync("farm.moisture", [reading | {"note": "checked"}], "UPDATE")
    source = "source { ... on TelemetrySource { at datasetVersion { number } } }"
    assert await explained(orchard, "8", "moisture", f"value {source}") == {
        "value": 5,
        "source": {"at": FUTURE, "datasetVersion": {"number": brought}},
    }


async def test_points_are_paged_latest_first_within_their_bounds(orchard):
    points = ", ".join(
        f'{{at: "2030-01-0{day}T00:00:00Z", value: {n}}}' for n, day in enumerate((3, 1, 2, 2, 4))
    )
    await mutate(orchard, "appendTelemetry", f'key: "8", property: "moisture", points: [{points}]')
    document = """query($after: String, $property: String = "moisture") { object(type: "Tree", key: "8") {
      points(property: $property, since: "2030-01-01T00:00:00Z", until: "2030-01-04T00:00:00Z", first: 2, after: $after)
        {
        totalCount pageInfo { endCursor hasNextPage } nodes { value } } } }"""
    first = (await orchard.one(document))["points"]
    second = (await orchard.one(document, after=first["pageInfo"]["endCursor"]))["points"]
    assert [node["value"] for node in first["nodes"] + second["nodes"]] == [0, 3, 2, 1]
    assert (first["totalCount"], first["pageInfo"]["hasNextPage"], second["pageInfo"]["hasNextPage"]) == (
        4,
        True,
        False,
    )
    assert "not a telemetry property" in (await orchard.error(document, property="height"))["message"]


async def test_an_edited_link_says_what_it_replaced_and_a_removed_one_stays_in_history(orchard):
    await orchard.sync("farm.trees", [tree("t", "1", "1")])
    await mutate(orchard, "editLink", 'key: "t", link: "plot", targetKey: "2"')
    link = await orchard.one(
        """{ link(type: "Tree", key: "t", link: "plot", targetKey: "2") { lineage { sources { kind }
          replaced { value column { name } source { ... on ProjectionSource { row { line } } } } } } }"""
    )
    assert link["lineage"] == {
        "sources": [{"kind": "EDIT"}, {"kind": "PROJECTION"}],
        "replaced": {"value": "1", "column": {"name": "plot_id"}, "source": {"row": {"line": 1}}},
    }
    await mutate(orchard, "editLink", 'key: "t", link: "plot", targetKey: "2", change: REMOVE')
    assert await changes(orchard, "t", "plot") == [
        ("UNLINKED", "2", None),
        ("LINKED", None, "2"),
        ("UNLINKED", "1", None),
        ("LINKED", None, "1"),
    ]


async def test_a_long_history_pages_whole_past_what_is_read_at_first(orchard, monkeypatch):
    monkeypatch.setattr("headwater.reading.history.changes._RECENT", 2)
    await mutate(orchard, "editObject", 'key: "8", set: {planter: "Bo"}')
    for n in range(9):
        await mutate(orchard, "editObject", f'key: "8", set: {{height: {n // 4 + 10}}}')
        await mutate(
            orchard,
            "appendTelemetry",
            f'key: "8", property: "moisture", points: {{at: "{FUTURE}", value: {n}}}',
        )
        await mutate(orchard, "editLink", f'key: "8", link: "plot", targetKey: "{n % 2 + 1}"')
    whole, paged, page = (await history(orchard, "8"))["nodes"], [], {"endCursor": None, "hasNextPage": True}
    while page["hasNextPage"]:
        found = await history(orchard, "8", first=2, after=page["endCursor"])
        paged, page = paged + found["nodes"], found["pageInfo"]
    assert paged == whole and len(whole) > 25
    edited = next(node for node in whole if node["property"] == "planter")
    assert await explained(orchard, "8", "planter", "changedAt") == {"changedAt": edited["at"]}


async def test_the_log_lists_commits_with_what_they_asked_for_and_changed(orchard):
    picker = await orchard.as_member("picker-app")
    await mutate(picker, "editObject", 'key: "8", set: {height: 7, grade: "Z"}')
    await mutate(orchard, "editLink", 'key: "007", link: "rootstock", targetKey: "8"')
    since = (await mutate(orchard, "deleteObject", 'key: "8"', "committedAt"))["committedAt"]

    async def log(arguments):
        selection = (
            "kind properties values object { key exists } changes { complete nodes { kind property } }"
        )
        found = await orchard.one(f"{{ commits({arguments}) {{ totalCount nodes {{ {selection} }} }} }}")
        assert found["totalCount"] == len(found["nodes"])
        return found["nodes"]

    # The row's later time beats the edit of the grade.
    assert await log('by: "picker-app"') == [
        {
            "kind": "EDIT",
            "properties": ["height", "grade"],
            "values": {"height": 7, "grade": "Z"},
            "object": {"key": "8", "exists": False},
            "changes": {"complete": True, "nodes": [{"kind": "CHANGED", "property": "height"}]},
        }
    ]
    assert [commit["kind"] for commit in await log('type: "Tree"')] == ["DELETE", "LINK", "EDIT", "TELEMETRY"]
    assert [commit["kind"] for commit in await log('type: "Tree", key: " 8"')] == ["DELETE", "EDIT"]
    assert [commit["kind"] for commit in await log(f'since: "{since}"')] == ["DELETE"]
    assert await log('type: "Plot"') == []
    assert "Give `type` too" in (await orchard.error('{ commits(key: "8") { totalCount } }'))["message"]


async def test_a_dropped_property_takes_its_past_with_it_and_a_new_key_all_of_it(orchard):
    await mutate(orchard, "editObject", 'key: "8", set: {planter: "Bo"}')
    at = (await history(orchard, "8"))["nodes"][0]["at"]
    orchard.rewrite("headwater.yaml", "      planter: text\n", "      sown_by: text\n")
    orchard.rewrite("headwater.yaml", "planter: planter}", "sown_by: planter}")
    await orchard.apply(allow_drop=True)
    assert {"planter", "sown_by"}.isdisjoint((await orchard.one(AT, key="8", at=at))["properties"])
    added, *earlier = (await history(orchard, "8"))["nodes"]
    assert (added["property"], added["before"], added["redefined"]) == ("sown_by", None, True)
    assert "Bo" not in repr(earlier)

    orchard.rewrite("headwater.yaml", "      id: text\n", "      id: integer\n")
    await orchard.apply(allow_drop=True)
    assert (await orchard.error(AT, key="8", at=at))["extensions"]["code"] == "UNKNOWN_PAST"
    assert [kind for kind, *_ in await changes(orchard, "8", "height")] == ["CREATED"]


async def test_the_past_of_10_or_300_objects_takes_the_same_statements(orchard):
    for height in "12":
        await orchard.sync("farm.trees", [tree(f"t{n}", height, height) for n in range(300)])
    listed = f"""query($first: Int!) {{ objectType(name: "Tree") {{ objects(first: $first) {{ nodes {{
      history {{ complete totalCount nodes {{ {CHANGE} }} }} points(property:
        "moisture") {{ totalCount nodes {{ at }} }}
      lineage {{ properties {{ changedAt candidates {{ value }} }} }}
      links {{ nodes {{ lineage {{ replaced {{ value }} targetKey {{ changedAt }} }} }} }} }} }} }}
      dataset(name: "farm.trees") {{ syncs {{ nodes {{ affectedObjects(first:
        $first) {{ totalCount nodes {{ title }} }} }} }} }} }}"""

    def states(count):
        field = (
            f'objectAt(type: "Tree", key: "t%d", at: "{FUTURE}") {{ properties lineage {{ restricted }} }}'
        )
        return "{" + " ".join(f"o{n}: {field % n}" for n in range(count)) + "}"

    for viewer in (orchard, await orchard.as_member("agronomy-app")):
        assert await viewer.statements(listed, first=10) == await viewer.statements(listed, first=300)
        assert await viewer.statements(states(2)) == await viewer.statements(states(30))


async def test_a_source_that_stands_for_points_of_several_times_has_no_time(hw):
    await hw.apply(
        """datasets: [{name: m}]
object_types:
  - name: Pump
    primary_key: id
    properties: {id: text, a: {type: number, telemetry: true}, b: {type: number, telemetry: true}}
    projections: [{name: m, role: telemetry, dataset: m, key_column: id, time_column: at, columns: {a: a, b: b}}]"""
    )
    await hw.sync("m", [{"id": "1", "at": "2020-01-01", "a": 1}, {"id": "1", "at": "2021-01-01", "b": 2}])
    pump = await hw.one(
        """mutation { editObject(type: "Pump", key: "1") { lineage { sources { ...At }
          properties(names: ["a", "b"]) { source { ...At } } } } } fragment At on TelemetrySource { at }"""
    )
    assert [prop["source"]["at"][:4] for prop in pump["lineage"]["properties"]] == ["2020", "2021"]
    assert [source for source in pump["lineage"]["sources"] if source] == [{"at": None}]


async def test_a_link_is_as_old_as_its_own_change_whatever_its_source_links_to_later(orchard):
    made = [
        (
            await mutate(
                orchard, "editLink", f'key: "10", link: "pollinates", targetKey: "{key}"', "committedAt"
            )
        )["committedAt"]
        for key in ("007", "10")
    ]
    link = await orchard.one(
        """{ link(type: "Tree", key: "10", link: "pollinates", targetKey: "007") {
          lineage { targetKey { changedAt } } } }"""
    )
    assert link["lineage"]["targetKey"]["changedAt"] == made[0]
