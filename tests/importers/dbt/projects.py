"""Builds small dbt manifests, in the shapes that dbt 1.11 writes, and asks what the import made of them."""

import json

from headwater.importers.dbt.files import read_project
from headwater.importers.dbt.importing import import_dbt
from headwater.importers.dbt.lineage import analyze_project
from headwater.importers.dbt.manifest import parse_catalog, parse_manifest
from headwater.model.lineage.sql import Catalog

SOURCES = {"buyer": "id phone town fax", "sale": "id cents status sold_on"}


def node(name, sql="", parents=(), kind="model", **more):
    """`parents` are the names of sources and models, or unique ids."""
    ids = [p if "." in p else f"source.p.raw.{p}" if p in SOURCES else f"model.p.{p}" for p in parents]
    entry = {"resource_type": kind, "name": name, "database": "db", "schema": "s", "package_name": "p"}
    entry |= {"relation_name": f'"db"."s"."{name}"', "compiled_code": sql, "depends_on": {"nodes": ids}}
    return entry | more


def manifest(*nodes, macros=(), **sections):
    sources = {
        f"source.p.raw.{name}": node(name, kind="source", schema="raw", source_name="raw")
        | {"relation_name": f'"db"."raw"."{name}"'}
        for name in SOURCES
    }
    named = {text.split()[2].partition("(")[0]: text for text in macros}
    return {
        "metadata": {"adapter_type": "postgres", "project_name": "p"},
        "sources": sources,
        "nodes": {f"{entry['resource_type']}.p.{entry['name']}": entry for entry in nodes},
        "macros": {
            f"macro.p.{name}": {"name": name, "package_name": "p", "macro_sql": text}
            for name, text in named.items()
        },
    } | sections


def catalog(generated_at=None, data_type="text", **tables):
    def entry(names):
        return {"columns": {name: {"index": n, "type": data_type} for n, name in enumerate(names.split())}}

    ids = {
        name: f"source.p.raw.{name}" if name in SOURCES else f"model.p.{name}" for name in SOURCES | tables
    }
    nodes = {ids[name]: entry(names) for name, names in (SOURCES | tables).items()}
    return {"metadata": {"generated_at": generated_at}, "nodes": nodes}


def analysed(data, columns=None):
    listed = parse_catalog(json.dumps(columns or catalog()), "catalog.json")
    return analyze_project(parse_manifest(json.dumps(data), "manifest.json", listed), "p", Catalog(), {})


def _short(dataset, column=None):
    return ".".join(
        filter(None, (dataset.name.removeprefix("db.").partition(".")[2] or dataset.name, column))
    )


def edges(analysis):
    """Each as "table.column > table.column", or "table.column > table" where it decides rows."""
    return {
        f"{_short(flow.source, flow.source_column)} > {_short(derivation.target, flow.target_column)}"
        for derivation in analysis.report.derivations
        for flow in derivation.columns
    }


def references(analysis):
    report = analysis.report
    held = [(reference.named, reference.holder) for reference in report.references]
    held += (
        (named, derivation.target) for derivation in report.derivations for named in derivation.references
    )
    return {
        f"{_short(named.dataset, named.column)} > {_short(holder)}" for named, holder in held if named.column
    }


def blind_spots(analysis):
    """Each as (what it may read, what it may write)."""
    report = analysis.report
    spots = [(spot, spot.writes) for spot in report.blind_spots]
    spots += (
        (spot, [derivation.target]) for derivation in report.derivations for spot in derivation.blind_spots
    )
    return [
        ({_short(m.dataset, m.column) for m in spot.mentions}, set(map(_short, writes)))
        for spot, writes in spots
    ]


async def load(hw, manifest, catalog=None):
    path = hw.write("target/manifest.json", json.dumps(manifest))
    project = read_project(path, catalog and hw.write("target/catalog.json", json.dumps(catalog)))
    recorded, problems = await import_dbt(hw.writer, project, "default")
    return recorded, [f"{problem.file}: {problem.message}" for problem in problems]


async def impact(hw, dataset, column):
    """The effect on each affected asset, and the gaps."""
    found = await hw.one(
        """query($name: String!, $column: String!) { dataset(name: $name) { column(name: $column) {
          impact { gaps affected { nodes { asset { name } effect } } } } } }""",
        name=dataset,
        column=column,
    )
    answer = found["column"]["impact"]
    return {item["asset"]["name"]: item["effect"] for item in answer["affected"]["nodes"]}, answer["gaps"]
