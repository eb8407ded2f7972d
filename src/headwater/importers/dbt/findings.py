"""What the import of a dbt project has found so far."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field, replace

from headwater.importers.dbt.column_names import MAX_COLUMN_NAME
from headwater.importers.dbt.project import Node
from headwater.importers.dbt.relations import Relations
from headwater.model.catalog.names import AssetName
from headwater.model.lineage.interchange import merge_derivations
from headwater.model.lineage.reports import (
    AssetFacts,
    BlindSpot,
    Capture,
    Derivation,
    Mention,
    Problem,
    Reference,
    Report,
)


@dataclass
class Reach:
    """The relations and other nodes that a node depends on, seen through nodes that are not relations."""

    relations: dict[AssetName, None] = field(default_factory=dict)
    ephemerals: dict[str, Node] = field(default_factory=dict)
    """The ephemeral models by unique id, each after those that it reads."""
    functions: dict[str, None] = field(default_factory=dict)


@dataclass
class Findings:
    origin: str
    facts: dict[AssetName, AssetFacts] = field(default_factory=dict)
    derivations: list[Derivation] = field(default_factory=list)
    references: dict[Reference, None] = field(default_factory=dict)
    blind_spots: dict[BlindSpot, None] = field(default_factory=dict)
    problems: dict[Problem, None] = field(default_factory=dict)

    def derive(self, derivation: Derivation) -> None:
        self.derivations.append(replace(derivation, capture=Capture.DBT, origin=self.origin))
        self.problems |= dict.fromkeys(derivation.problems)

    def refer(self, holder: AssetName, mentions: Iterable[Mention], direct: bool = True) -> None:
        self.references |= dict.fromkeys(Reference(holder, mention, None, direct) for mention in mentions)

    def refer_by_name(
        self,
        holder: AssetName,
        datasets: Collection[AssetName],
        names: Collection[str],
        relations: Relations,
        direct: bool = True,
    ) -> None:
        """Add references to the columns that have one of these names. Where columns are unknown, leave a blind spot."""
        self.refer(holder, relations.named_columns(datasets, names), direct)
        if possible := possible_columns(datasets, names, relations):
            message = (
                f"{holder.name} names a column like this one, of a dataset whose columns are not known. "
                "Import the project with its catalog."
            )
            self.blind_spots[BlindSpot(message, possible)] = None

    def report(self) -> Report:
        return Report(
            self.origin,
            tuple(self.facts.values()),
            tuple(merge_derivations(self.derivations)),
            references=tuple(self.references),
            blind_spots=tuple(self.blind_spots),
        )


def possible_columns(
    datasets: Iterable[AssetName], names: Collection[str], relations: Relations
) -> tuple[Mention, ...]:
    """Return a mention of each name in each of the datasets whose columns are not known."""
    usable = sorted(name for name in names if name and not name[0].isdigit() and len(name) <= MAX_COLUMN_NAME)
    return tuple(
        Mention(dataset, name)
        for dataset in datasets
        if relations.columns(dataset) is None
        for name in usable
    )


def unused(mentions: Iterable[Mention], derivation: Derivation) -> list[Mention]:
    """Return the columns that a derivation neither reads nor refers to."""
    used = {(flow.source, flow.source_column.casefold()) for flow in derivation.columns}
    used |= {(mention.dataset, (mention.column or "").casefold()) for mention in derivation.references}
    return [
        mention for mention in mentions if (mention.dataset, (mention.column or "").casefold()) not in used
    ]
