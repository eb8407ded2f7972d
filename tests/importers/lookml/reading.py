"""Reading LookML against a small warehouse without a store, and looking at the result in few words."""

import re
from pathlib import Path

from headwater.importers.bi.warehouses import Warehouse
from headwater.importers.lookml.connections import connection_texts
from headwater.importers.lookml.lineage import project_lineage
from headwater.importers.lookml.project import parse_project, read_texts
from headwater.importers.lookml.scopes import Scope
from headwater.model.lineage.reports import SchemaField
from headwater.model.lineage.sql import Catalog

PROJECT = Path(__file__).with_name("project")
TABLES = {
    "shop.orders": "id user_id status created_at shipped_at amount discount is_test lines note",
    "shop.users": "id name email region_code lat lon tenant",
    "shop.regions": "code title",
    "shop.refunds": "order_id paid is_void",
    "shop.loads": "finished_at",
    "archive.orders": "id user_id status amount",
}


class Read:
    def __init__(self, folder, dialect="postgres"):
        project = parse_project(read_texts(folder))
        scopes = [Scope(project, model) for model in project.models]
        tables = {name: tuple(map(SchemaField, columns.split())) for name, columns in TABLES.items()}
        warehouses = {
            name: Warehouse(connection, Catalog(name or "warehouse", tables))
            for name, (connection, _) in connection_texts(project, scopes, dialect).items()
        }
        lineage = project_lineage(project, scopes, warehouses)
        self.report, self.summary = lineage.report, lineage.summary
        self.assets = {derivation.target.name: derivation for derivation in self.report.derivations}
        self.problems = [
            *lineage.problems,
            *(found for own in self.assets.values() for found in own.problems),
        ]

    def columns(self, asset, field=None):
        """What goes into a field, or with None into the whole asset, each as `table.column`."""
        flows = (flow for flow in self.assets[asset].columns if flow.target_column == field)
        return {f"{_short(flow.source.name)}.{flow.source_column}" for flow in flows}

    def used(self, tile):
        """A tile's fields, and the joins that it needs."""
        joins = (re.search(r"\((join \w+)\)", source.name) for source in self.assets[tile].inputs)
        return self.columns(tile) | {join[1] for join in joins if join}

    def doubted(self, asset=None):
        """The tables in the blind spots of an asset, or with None in those of no asset."""
        spots = (self.assets[asset] if asset else self.report).blind_spots
        return {_short(mention.dataset.name) for spot in spots for mention in spot.mentions}

    def places(self):
        return {(problem.file, problem.span and problem.span.line) for problem in self.problems}


def _short(name):
    return name.removeprefix("shop.").rpartition("::")[2]


def read(folder, model, dialect="postgres", **files):
    """Read the model `m`. In the name of another file, `__` stands for `/` and `_` for a dot."""
    named = {name.replace("__", "/").replace("_", "."): text for name, text in files.items()}
    for name, text in {"m.model.lkml": f'connection: "warehouse"\n{model}', **named}.items():
        path = folder / name.replace("imported.projects", "imported_projects")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
    return Read(folder, dialect)


def orders(body, table="sql_table_name: shop.orders ;;"):
    """A model with one explore of one view."""
    return f"explore: orders {{}}\nview: orders {{\n{table}\n{body}\n}}"
