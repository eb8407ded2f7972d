"""Definitions as they were written, by the workspace section that they belong in."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from headwater.model.syncs.tables import Json
from headwater.model.workspace.definitions import CredentialSpec, DatasetSpec, GroupSpec
from headwater.store.db.batches import grouped
from headwater.store.db.database import Sql, Transaction


@dataclass(frozen=True, slots=True)
class Definition:
    section: str
    namespace: str
    name: str
    workspace: str | None
    body: Json

    @property
    def key(self) -> tuple[str, str, str]:
        return self.section, self.namespace, self.name


async def load(sql: Sql, sections: Collection[str] | None = None) -> list[Definition]:
    records = await sql.fetch(
        """SELECT section, namespace, name, workspace, body FROM definition
        WHERE $1::text[] IS NULL OR section = ANY ($1) ORDER BY 1, 2, 3""",
        None if sections is None else list(sections),
    )
    return [Definition(*record) for record in records]


async def dataset(sql: Sql, dataset_id: int) -> DatasetSpec | None:
    """A dataset's definition under its own name, or else under an alias."""
    records = await sql.fetch(
        """SELECT d.body FROM asset a
        JOIN definition d ON (d.section, d.namespace, d.name) = ('datasets', a.namespace, a.name)
        WHERE a.id = $1 OR a.merged_into = $1 ORDER BY a.id <> $1 LIMIT 1""",
        dataset_id,
    )
    return DatasetSpec.model_validate(records[0]["body"]) if records else None


async def of_datasets(sql: Sql, dataset_ids: Sequence[int]) -> list[list[DatasetSpec]]:
    """Every definition of each dataset, under its own name and its aliases."""
    records = await sql.fetch(
        """SELECT d.body, coalesce(a.merged_into, a.id) FROM asset a
        JOIN definition d ON (d.section, d.namespace, d.name) = ('datasets', a.namespace, a.name)
        WHERE a.id = ANY ($1) OR a.merged_into = ANY ($1)""",
        dataset_ids,
    )
    return grouped(records, dataset_ids, lambda record: DatasetSpec.model_validate(record["body"]))


async def credentials(sql: Sql) -> dict[str, CredentialSpec]:
    return {
        definition.name: CredentialSpec.model_validate(definition.body)
        for definition in await load(sql, ["credentials"])
    }


async def groups_of(sql: Sql, member: str, named: Collection[str] = ()) -> list[GroupSpec]:
    """The groups that list a member, and those that are `named`."""
    records = await sql.fetch(
        """SELECT body FROM definition
        WHERE section = 'groups' AND (body::jsonb -> 'members' ? $1 OR name = ANY ($2)
            OR name IN (SELECT group_name FROM membership WHERE principal = $1))""",
        member,
        list(named),
    )
    return [GroupSpec.model_validate(record["body"]) for record in records]


async def save(tx: Transaction, definition: Definition) -> None:
    await tx.execute(
        """INSERT INTO definition VALUES ($1, $2, $3, $4, $5) ON CONFLICT (section, namespace, name)
        DO UPDATE SET workspace = excluded.workspace, body = excluded.body""",
        *definition.key,
        definition.workspace,
        definition.body,
    )


async def delete(tx: Transaction, definition: Definition) -> None:
    await tx.execute(
        "DELETE FROM definition WHERE (section, namespace, name) = ($1, $2, $3)", *definition.key
    )
