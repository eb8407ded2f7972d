import json
import os
from contextlib import asynccontextmanager

import pytest

from headwater.importers.openmetadata.decoding import read_openmetadata
from headwater.importers.openmetadata.encoding import to_entity_lineage
from headwater.importers.sqlflow.decoding import read_sqlflow
from headwater.importers.sqlflow.encoding import to_sqlflow
from headwater.importers.sqlflow.names import vendor_named
from headwater.importers.sqlflow.relationships import of_extract
from headwater.model.access.viewers import OWNER
from headwater.model.catalog.names import dataset_name
from headwater.model.lineage.reports import Capture, ColumnFlow, Derivation, Flow
from headwater.store.db.database import open_database
from headwater.writing.lineage.interchange import import_lineage
from headwater.writing.writer import Writer
from tests.harness import Headwater
from tests.importers.graphs import AWKWARD, edges_around, extract_of, mappings_around, random_graph, store


@asynccontextmanager
async def empty(hw, name):
    settings = hw.writer.settings.model_copy(update={"database_schema": name})
    async with open_database(settings) as database:
        yield Headwater(Writer(database, OWNER, settings), hw.folder)


async def carried(to, start, document, read):
    await import_lineage(to.writer, [read(json.loads(json.dumps(document)), repr(start), "default")])
    return await edges_around(to, start.name, start.namespace)


def column_pairs(edges):
    return {pair: {ends for ends in columns if ends[1]} for pair, (_, columns) in edges.items()}


async def test_export_then_import_gives_the_same_edges_and_column_mappings(hw):
    async with empty(hw, "a") as first, empty(hw, "b") as second, empty(hw, "c") as third:
        for seed in range(int(os.environ.get("HEADWATER_TEST_GRAPHS", "9"))):
            start, derivations = random_graph(seed)
            await store(hw, derivations)
            before = await edges_around(hw, start.name, start.namespace)
            extract = await extract_of(hw, start.name, start.namespace)
            assert before

            sqlflow = to_sqlflow(of_extract(extract), vendor_named(["mssql", "mysql", "hive"][seed % 3]))
            assert await carried(first, start, sqlflow, read_sqlflow) == before, seed
            exact = to_entity_lineage(extract, exact=True)
            assert await carried(second, start, exact, read_openmetadata) == before, seed
            standard = await carried(third, start, to_entity_lineage(extract), read_openmetadata)
            assert column_pairs(standard) == column_pairs(before), seed


async def test_every_awkward_name_survives_as_a_table_and_as_a_column(hw):
    hub = dataset_name("hub")
    flows = tuple(ColumnFlow(dataset_name(n), n, n, frozenset({Flow.UNSPECIFIED})) for n in AWKWARD)
    await store(hw, [Derivation(Capture.QUERY, "all", hub, (), flows)])
    before, extract = await edges_around(hw, "hub"), await extract_of(hw, "hub")
    async with empty(hw, "a") as first, empty(hw, "b") as second:
        sqlflow = to_sqlflow(of_extract(extract), vendor_named(None))
        assert await carried(first, hub, sqlflow, read_sqlflow) == before
        assert await carried(second, hub, to_entity_lineage(extract), read_openmetadata) == before
    assert len(before) == len(AWKWARD)


@pytest.mark.parametrize("form", ["openmetadata", "sqlflow"])
async def test_the_commands_carry_a_workspace_s_lineage_to_an_empty_store(orchard, headwater, form):
    exported = headwater("export", form, "farm.trees").stdout
    (orchard.folder / "out.json").write_text(exported, encoding="utf-16")
    done = headwater("import", form, "out.json", HEADWATER_DATABASE_SCHEMA="other")
    assert "credentials and object types are left out" in done.stderr
    before = await mappings_around(orchard, "farm.trees")
    async with empty(orchard, "other") as other:
        after = await mappings_around(other, "farm.trees")
    assert after == {
        key: flows for key, flows in before.items() if "> Tree" not in key and key[:6] != "survey"
    }
    assert after["raw.survey.alive > staging.living"] == ["FILTER"]


async def test_a_file_imported_again_replaces_only_what_it_said_itself(hw):
    await hw.import_sql("CREATE TABLE b AS SELECT x FROM a; CREATE TABLE c AS SELECT b.x, d.y FROM b, d")
    before = await edges_around(hw, "c")
    document = to_entity_lineage(await extract_of(hw, "a"), exact=True)

    async def imported():
        return await import_lineage(hw.writer, [read_openmetadata(document, "file", "default")])

    assert (await imported()).added == 2
    assert (await imported()).unchanged == 2
    document["downstreamEdges"] = []
    assert (await imported()).retracted == 2
    assert await edges_around(hw, "c") == before
