import pytest

from headwater.importers.openmetadata.decoding import read_openmetadata
from headwater.importers.sqlflow.decoding import read_sqlflow
from headwater.model.catalog.names import dataset_name
from headwater.model.errors import HeadwaterError
from headwater.writing.lineage.interchange import import_lineage
from headwater.writing.lineage.manual import remove_lineage
from tests.importers.graphs import edges_around, mappings_around


def table(number, name):
    return {"id": number, "type": "table", "name": name.split(".")[-1], "fullyQualifiedName": name}


def edge(source, target, /, **details):
    return {"fromEntity": source, "toEntity": target, "lineageDetails": details}


async def imported(hw, read, document):
    received = read(document, "file.json", "default")
    await import_lineage(hw.writer, [received])
    return received


async def test_openmetadata_s_qualified_names_captures_and_pipelines_are_kept(hw):
    mapping = {
        "fromColumns": ['pg.farm."v1.trees".size.height', 'pg.farm."v1.trees"."no."'],
        "toColumn": "pg.farm.tall.height",
        "function": "MAX",
    }
    job = {"id": "9", "type": "pipeline", "name": "nightly"}
    document = {
        "entity": table("2", "pg.farm.tall"),
        "nodes": [
            {**table("1", 'pg.farm."v1.trees"'), "name": "v1.trees"},
            {"id": "3", "type": "chart", "name": "C"},
        ],
        "upstreamEdges": [edge("1", "2", source="DbtLineage", pipeline=job, columnsLineage=[mapping])],
        "downstreamEdges": [edge("2", "3", sqlQuery=None), edge("2", "4")],
    }
    received = await imported(hw, read_openmetadata, document)
    assert [problem.message[:21] for problem in received.problems] == ["An edge ends at '4', "]
    tall, made = ("Dataset", "default", "pg.farm.tall"), (["TRANSFORMATION"], "MAX", None)
    assert await edges_around(hw, "pg.farm.tall") == {
        (("Dataset", "default", "pg.farm.v1.trees"), tall): (
            {("DBT", ("Pipeline", "default", "nightly"))},
            {("size.height", "height"): made, ("no.", "height"): made},
        ),
        (tall, ("Dashboard", "default", "C")): ({("MANUAL", None)}, {}),
    }


async def test_without_ids_or_nodes_the_tables_are_named_by_their_columns(hw):
    mapping = {"fromColumns": ["raw.trees.tag"], "toColumn": "farm.trees.id", "function": "DIRECT"}
    document = {"entity": {"name": "farm.trees"}, "upstreamEdges": [edge("1", "2", columnsLineage=[mapping])]}
    await imported(hw, read_openmetadata, document)
    assert await mappings_around(hw, "farm.trees") == {"raw.trees.tag > farm.trees.id": ["IDENTITY"]}


async def test_an_imported_manual_edge_can_be_removed_alone(hw):
    nodes = [table("1", "a"), table("2", "b")]
    document = {"entity": table("3", "c"), "nodes": nodes, "upstreamEdges": [edge("1", "3"), edge("2", "3")]}
    await imported(hw, read_openmetadata, document)
    assert await remove_lineage(hw.writer, dataset_name("a"), dataset_name("c"))
    assert await mappings_around(hw, "c") == {"b > c": []}


async def test_imported_sql_is_hidden_where_it_names_a_hidden_table_that_the_file_leaves_out(hw):
    await hw.apply(
        "datasets: [{name: secret}]\ngroups: [{name: g, members: [guest], view: {datasets: [a, b]}}]"
    )
    reported = edge("1", "2", source="QueryLineage", sqlQuery="SELECT * FROM a, secret")
    await imported(
        hw,
        read_openmetadata,
        {"entity": table("2", "b"), "nodes": [table("1", "a")], "upstreamEdges": [reported]},
    )
    query = '{ dataset(name: "b") { lineage { edges { derivations { sql } } } } }'
    assert "secret" in str(await hw.query(query))
    assert "secret" not in str(await (await hw.as_member("guest")).query(query))


def element(text):
    parent, column = text.split(".")
    return {"parentId": parent, "parentName": "IGNORED", "column": column}


def relationship(kind, sources, target, effect="select"):
    return {
        "type": kind,
        "effectType": effect,
        "processId": 7,
        "target": element(target),
        "sources": [element(source) for source in sources.split()],
    }


async def test_sqlflow_s_result_sets_and_functions_are_seen_through_and_names_bind_in_any_case(hw):
    await hw.import_sql("CREATE TABLE farm.trees (height int, alive bool, plot int)")
    schema = {
        "name": "FARM",
        "tables": [{"id": "t", "name": "TREES"}, {"id": "p", "name": '"Plots"', "columns": [{"name": "id"}]}],
        "views": [{"id": "v", "name": "tall"}],
        "others": [
            {"id": "rs", "name": "RS-1", "type": "select_list"},
            {"id": "f", "name": "MAX", "type": "function"},
        ],
    }
    relationships = [
        relationship("fdd", "t.HEIGHT", "f.max", "function"),
        relationship("fdd", "f.max rs.top", "rs.top"),
        relationship("fdd", "p.name", "rs.name"),
        relationship("fdr", "t.ALIVE", "rs.RelationRows"),
        relationship("join", "p.ID", "t.PLOT"),
        relationship("fdd", "rs.top", 'v."Top"', "create_view"),
        relationship("fdd", "rs.name", "v.name", "create_view"),
    ]
    server = {"name": "default_server", "databases": [{"name": "DEFAULT", "schemas": [schema]}]}
    await imported(hw, read_sqlflow, {"dbobjs": {"servers": [server]}, "relationships": relationships})
    assert await mappings_around(hw, "FARM.tall") == {
        "farm.trees.height > FARM.tall.Top": ["TRANSFORMATION"],
        "FARM.Plots.name > FARM.tall.name": ["UNSPECIFIED"],
        "farm.trees.alive > FARM.tall": ["FILTER"],
        "farm.trees.plot > FARM.tall": ["JOIN"],
        "FARM.Plots.id > FARM.tall": ["JOIN"],
    }
    assert [reported for reported, _ in (await edges_around(hw, "FARM.tall")).values()] == [
        {("VIEW", None)}
    ] * 2


async def test_sqlflow_s_flat_list_of_objects_is_read_too(hw):
    objects = [
        {"id": n, "name": n.upper(), "type": t} for n, t in (("a", "table"), ("b", "view"), ("c", "process"))
    ]
    relationships = [relationship("fdd", "a.X", "b.Y"), relationship("fdr", "a.Z", "b.RELATIONROWS")]
    await imported(hw, read_sqlflow, {"data": {"dbobjs": objects, "relationships": relationships}})
    assert await mappings_around(hw, "B") == {"A.X > B.Y": ["UNSPECIFIED"], "A.Z > B": ["FILTER"]}
    assert await hw.one("{ datasets { totalCount } }") == {"totalCount": 2}


@pytest.mark.parametrize(
    ("read", "document", "message"),
    [
        (read_openmetadata, 3, "file.json is not OpenMetadata's entity lineage: it must be an object"),
        (read_openmetadata, {"dbobjs": {}}, "`entity` is missing"),
        (read_openmetadata, {"entity": {"name": "a\0"}}, "`entity.name` holds a NUL character"),
        (read_openmetadata, {"entity": {}, "nodes": 1}, "`nodes` must be a list"),
        (read_openmetadata, {"entity": {}, "upstreamEdges": [edge("1", "2")]}, "'1', which has no name"),
        (read_openmetadata, {"entity": {}, "upstreamEdges": [edge("1", "2", source="x")]}, "one of Manual, "),
        (read_sqlflow, {"entity": {}}, "`dbobjs` is missing"),
        (read_sqlflow, {"data": {"mode": "summary", "sqlflow": {}}}, "summary mode"),
    ],
)
def test_a_wrong_document_is_refused_with_the_place_of_the_fault(read, document, message):
    with pytest.raises(HeadwaterError, match=message):
        read(document, "file.json", "default")


async def test_one_broken_file_keeps_all_from_being_stored(hw, headwater):
    hw.write("good.json", '{"entity": {"id": "1", "name": "a"}}')
    hw.write("cut.json", '{"entity": ')
    assert (
        "cut.json is not valid JSON"
        in headwater("import", "openmetadata", "good.json", "cut.json", code=1).stderr
    )
    assert await hw.one("{ datasets { totalCount } }") == {"totalCount": 0}


async def test_openmetadata_s_mappings_do_not_make_other_columns_safe(hw, caplog):
    await hw.import_sql("CREATE TABLE a (x int, flag bool)")
    reported = edge(
        "1", "2", source="QueryLineage", columnsLineage=[{"fromColumns": ["a.x"], "toColumn": "b.x"}]
    )
    await imported(
        hw,
        read_openmetadata,
        {"entity": table("2", "b"), "nodes": [table("1", "a")], "upstreamEdges": [reported]},
    )
    assert await mappings_around(hw, "b") == {"a.x > b.x": ["UNSPECIFIED"]}
    found = await hw.one('{ dataset(name: "a") { column(name: "flag") { impact { complete } } } }')
    assert found["column"]["impact"] == {"complete": False}
    assert "says nothing of filters" in caplog.text


@pytest.mark.parametrize(
    ("more", "message"),
    [
        ({"edges": [edge("1", "2")]}, "The key 'edges' is not understood"),
        ({}, "no edge between them"),
        ({"upstreamEdges": [edge("1", "2", columns=[{"toColumn": "b.x"}])]}, "The key 'columns'"),
        (
            {
                "upstreamEdges": [
                    edge("1", "2", columnsLineage=[{"fromColumns": ["other.x"], "toColumn": "b.x"}])
                ]
            },
            "'other.x' is no column of 'a'",
        ),
    ],
)
def test_what_is_not_understood_in_openmetadata_s_file_is_a_problem_and_no_mapping(more, message):
    received = read_openmetadata(
        {"entity": table("2", "b"), "nodes": [table("1", "a")], **more}, "f", "default"
    )
    assert [message in problem.message for problem in received.problems] == [True]
    assert not any(derivation.columns for derivation in received.derivations)


async def test_an_edge_with_an_unnamed_end_leaves_a_gap_at_its_other_end(hw):
    await hw.import_sql("CREATE TABLE b (x int); CREATE TABLE c (x int)")
    nodes, edges = [table("1", "a"), table("3", "c")], [edge("1", "2"), edge("?", "3"), edge("2", "!")]
    received = await imported(
        hw, read_openmetadata, {"entity": table("2", "b"), "nodes": nodes, "upstreamEdges": edges}
    )
    assert [mention.dataset.name for spot in received.blind_spots for mention in spot.mentions] == ["b"]
    found = await hw.one('{ dataset(name: "c") { column(name: "x") { origins { complete } } } }')
    assert found["column"]["origins"] == {"complete": False}
