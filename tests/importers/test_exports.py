import json
import re

import pytest
from jsonschema import Draft7Validator
from rdflib import PROV, Graph, Namespace
from referencing import Registry
from referencing.jsonschema import DRAFT7

from headwater.formats.mermaid import to_mermaid
from headwater.importers.openmetadata.encoding import to_entity_lineage
from headwater.importers.openmetadata.rdf import to_json_ld, to_turtle
from headwater.importers.sqlflow.encoding import to_sqlflow
from headwater.importers.sqlflow.names import vendor_named
from headwater.importers.sqlflow.relationships import of_extract
from headwater.model.catalog.names import dataset_name
from headwater.model.lineage.reports import Capture, Derivation
from tests.corpus import corpus_path
from tests.importers.graphs import AWKWARD, extract_of, random_graph, store

OM = Namespace("https://open-metadata.org/schema/")


async def every_name(hw):
    inputs = tuple(map(dataset_name, AWKWARD))
    await store(hw, [Derivation(Capture.QUERY, "all", dataset_name("hub"), inputs, sql="".join(AWKWARD))])
    return await extract_of(hw, "hub")


async def a_random_extract(hw):
    start, derivations = random_graph(0)
    await store(hw, derivations)
    return await extract_of(hw, start.name, start.namespace)


@pytest.mark.corpus
async def test_the_export_is_valid_against_openmetadata_s_schema(orchard):
    text = corpus_path("../reference/openmetadata-lineage.txt").read_text(encoding="utf-8")
    schema, _ = json.JSONDecoder().raw_decode(text, text.index('{\n  "$id"'))
    # The page refers to two schemas that it does not print.
    uuid = {"type": "string", "format": "uuid"}
    texts = {
        key: {"type": "string"} for key in ("fullyQualifiedEntityName", "sqlFunction", "sqlQuery", "markdown")
    }
    fields = ("type", "name", "fullyQualifiedName", "description", "displayName", "deleted", "href")
    referred = {
        "basic.json": {"definitions": {**texts, "uuid": uuid, "timestamp": {"type": "integer"}}},
        "entityReference.json": {
            "required": ["id", "type"],
            "properties": {"id": uuid, **dict.fromkeys(fields, True)},
            "additionalProperties": False,
        },
    }
    registry = Registry().with_resources(
        (f"{OM}type/{name}", DRAFT7.create_resource(contents)) for name, contents in referred.items()
    )
    validator = Draft7Validator(schema, registry=registry)
    restricted = await orchard.as_member("agronomy-app")
    for extract in (
        await extract_of(restricted, "farm.trees"),
        await a_random_extract(orchard),
        await extract_of(orchard, "farm.trees"),
    ):
        validator.validate(document := to_entity_lineage(extract, exact=True))
    document["upstreamEdges"][0]["lineageDetails"]["source"] = "SYNC"
    assert not validator.is_valid(document)


def triples(text, form):
    """With each blank node spelled out, which works because they form trees."""
    graph = Graph().parse(data=text, format=form)

    def spelled(node):
        if type(node).__name__ != "BNode":
            return node.n3()
        return str(sorted((key, spelled(value)) for key, value in graph.predicate_objects(node)))

    return graph, sorted(tuple(map(spelled, triple)) for triple in graph)


@pytest.mark.filterwarnings("ignore:ConjunctiveGraph")
@pytest.mark.parametrize("make", [every_name, a_random_extract])
async def test_json_ld_and_turtle_are_one_graph_with_the_names_as_they_are(hw, make):
    extract = await make(hw)
    graph, from_turtle = triples(to_turtle(extract), "turtle")
    assert from_turtle == triples(json.dumps(to_json_ld(extract)), "json-ld")[1]
    assert {
        (str(graph.value(source, OM.name)), str(graph.value(target, OM.name)))
        for target, source in graph.subject_objects(PROV.wasDerivedFrom)
    } == {(step.source.name, step.target.name) for step in extract.steps}


async def test_mermaid_labels_hold_no_syntax_and_decode_to_the_names(hw):
    lines = to_mermaid(await every_name(hw)).splitlines()
    labels = [
        found[1] for line in lines if (found := re.fullmatch(r' +n\d+\["((?:[\w. -]|#\d+;)+)"\]', line))
    ]
    assert {re.sub(r"#(\d+);", lambda code: chr(int(code[1])), label) for label in labels} == {
        "hub",
        *AWKWARD,
    }
    assert "db.shop.orders" in labels
    assert len(lines) == 3 + 2 * len(AWKWARD)


async def test_a_restricted_export_bridges_hidden_steps_and_names_none(hw, headwater):
    await hw.apply('groups: [{name: g, members: [guest], view: {datasets: ["open*"]}}]')
    await hw.import_sql(
        "CREATE TABLE secret AS SELECT x AS secret_x FROM opena;"
        "CREATE TABLE openb AS SELECT secret.secret_x + openc.y AS z FROM secret, openc",
        origin="secret script",
    )
    extract = await extract_of(await hw.as_member("guest"), "openb")
    for exported in (
        headwater("export", "turtle", "openb", "--as", "guest").stdout,
        to_entity_lineage(extract, exact=True),
        to_json_ld(extract),
        to_sqlflow(of_extract(extract), vendor_named(None)),
        to_mermaid(extract),
    ):
        assert [name in str(exported) for name in ("opena", "openc", "secret")] == [True, True, False]
    assert '-.->|"1 hidden"|' in to_mermaid(extract)


async def test_the_number_of_statements_does_not_grow_with_the_export(hw):
    async def cost(prefix, length):
        await hw.import_sql(
            ";".join(f"CREATE TABLE {prefix}{n + 1} AS SELECT x FROM {prefix}{n}" for n in range(length)),
            prefix,
        )
        before = hw.writer.database.statements
        assert len((await extract_of(hw, f"{prefix}1")).steps) == length
        return hw.writer.database.statements - before

    assert await cost("a", 2) == await cost("b", 60)
