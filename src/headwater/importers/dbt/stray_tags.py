"""Tags and meta keys on columns that no dataset has. A marking may hang on them, so none is passed over in silence."""

from collections.abc import Iterator, Mapping

from headwater.importers.dbt.project import Node
from headwater.importers.dbt.relations import Relations
from headwater.model.catalog.labels import ColumnFacts
from headwater.model.catalog.names import AssetName, dataset_name
from headwater.model.lineage.reports import AssetFacts, Problem
from headwater.model.lineage.ways import carry_values
from headwater.model.wording import plural


def tags_of_ephemeral(node: Node, relations: Relations) -> Iterator[tuple[AssetName, ColumnFacts] | Problem]:
    """Give the tags of an ephemeral model's columns to the columns that their values come from, as it has no table."""
    tagged = [facts for facts in node.column_facts if facts.tags or facts.meta]
    statements = relations.analyze(node.sql, node).statements if tagged and node.sql else ()
    inputs = {
        column.name.casefold(): column.inputs for statement in statements[-1:] for column in statement.columns
    }
    for facts in tagged:
        sources = inputs.get(facts.name.casefold(), inputs.get(facts.name.partition(".")[0].casefold()))
        if sources is None:
            message = (
                f"The tags and meta of {facts.name} are not stored: it could not be traced through this ephemeral "
                "model. Give them to the column that it comes from."
            )
            yield Problem(message, file=node.file)
        for read in sources or ():
            if carry_values(read.flows):
                yield (
                    dataset_name(read.dataset, relations.namespace),
                    ColumnFacts(read.column, None, facts.tags, facts.meta),
                )


def stray_tags_notice(assets: Mapping[AssetName, AssetFacts], relations: Relations) -> str | None:
    """Say which tagged columns their datasets are known not to have, if there are any."""
    stray: list[str] = []
    for name, facts in assets.items():
        if (columns := relations.columns(name)) is not None:
            known = {column.name.casefold() for column in columns}
            stray += (
                f"{name.name}.{column.name}"
                for column in facts.column_facts
                if (column.tags or column.meta)
                and known.isdisjoint((column.name.casefold(), column.name.partition(".")[0].casefold()))
            )
    if not stray:
        return None
    return (
        f"The project gives tags or meta to {plural(len(stray), 'column')} that cannot be found, such as {stray[0]}. "
        "No marking comes from those. Correct their names in the YAML."
    )
