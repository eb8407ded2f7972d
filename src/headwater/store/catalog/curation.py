"""SQL statements for changes to the graph that are made by hand. The caller holds the graph lock."""

from collections.abc import Collection, Iterable

from headwater.model.catalog.names import AssetName
from headwater.store.catalog.assets import visible
from headwater.store.catalog.texts import last_words_in
from headwater.store.db.database import Sql, Transaction
from headwater.store.lineage.derivations import OpenDerivation, to_open_derivation


async def _open_derivations(sql: Sql, ids: str, *arguments: object) -> list[OpenDerivation]:
    """Fetch the current derivations among those whose ids the query `ids` selects."""
    records = await sql.fetch(
        f"""SELECT id, capture, origin, target_id, pipeline_id, digest, created_at, created_by FROM derivation
        WHERE id = ANY (ARRAY({ids})) AND valid_to = 'infinity' ORDER BY id""",
        *arguments,
    )
    return list(map(to_open_derivation, records))


async def asserting(sql: Sql, source_id: int, target_id: int) -> list[OpenDerivation]:
    """The current derivations that assert one edge."""
    return await _open_derivations(
        sql,
        "SELECT derivation_id FROM edge WHERE source_id = $1 AND target_id = $2 AND leads_up AND leads_down",
        source_id,
        target_id,
    )


async def making(sql: Sql, asset_id: int, patterns: list[str] | None) -> list[OpenDerivation]:
    """The current derivations into an asset, or that a pipeline carries out, all of whose assets are visible."""
    return await _open_derivations(
        sql,
        f"""SELECT id FROM derivation d WHERE (target_id = $1 OR pipeline_id = $1) AND NOT EXISTS (
            SELECT FROM edge e JOIN asset a ON a.id IN (e.source_id, e.target_id)
            WHERE e.derivation_id = d.id AND NOT {visible("$2")})""",
        asset_id,
        patterns,
    )


async def leaving(sql: Sql, asset_id: int) -> list[OpenDerivation]:
    """The current derivations that read an asset, or that a pipeline carries out."""
    return await _open_derivations(sql, "SELECT derivation_id FROM edge WHERE source_id = $1", asset_id)


async def mention(tx: Transaction, derivation_ids: Collection[int], words: Collection[str]) -> None:
    """Record that these derivations mention the datasets whose names end in these words.

    This keeps texts that were not analysed from viewers who may not see one of those datasets.
    """
    if words:
        await tx.execute(
            """UPDATE derivation SET mentions = ARRAY(
                SELECT unnest(mentions) UNION SELECT id FROM asset WHERE last_word = ANY ($2) AND kind = 'DATASET')
            WHERE id = ANY ($1)""",
            list(derivation_ids),
            list(words),
        )


async def is_defined(sql: Sql, section: str | None, name: AssetName) -> bool:
    """Whether a definition of this name is stored in a section of the workspace."""
    return bool(
        await sql.fetch(
            "SELECT FROM definition WHERE (section, namespace, name) = ($1, $2, $3)",
            *(section, name.namespace, name.name),
        )
    )


async def forget_applied_script(tx: Transaction, origin: str) -> None:
    """Delete a script's definition, so that a workspace file that still lists the script imports it again."""
    await tx.execute("DELETE FROM definition WHERE section = 'sql' AND name = $1", origin)


async def mention_texts(
    tx: Transaction, derivation_ids: Collection[int], texts: Iterable[str | None]
) -> None:
    """Record that these derivations mention the datasets that these texts may name. See `mention`."""
    await mention(tx, derivation_ids, set(await last_words_in(tx, list(filter(None, texts)))) - {""})
