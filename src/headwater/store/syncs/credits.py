"""Which syncs, and so which credentials, brought the rows of a version."""

from collections.abc import Sequence

from headwater.model.records import Version
from headwater.store.db.batches import grouped, single
from headwater.store.db.database import Sql
from headwater.store.syncs.versions import VERSION, to_version

_CREDIT = "r.trigger, r.principal_name, r.credential_id"


async def credential_ids(sql: Sql, version_ids: Sequence[int]) -> list[int | None]:
    """The id of the credential with which each version's sync fetched its rows."""
    records = await sql.fetch(
        "SELECT r.credential_id, v.id FROM version v JOIN run r ON r.id = v.run_id WHERE v.id = ANY ($1)",
        version_ids,
    )
    return single(records, version_ids, lambda record: record["credential_id"])


def _loaded_in(way: str) -> str:
    """The joins to the versions `v` that brought rows of the version `held`: the latest of each `way`."""
    return f"""JOIN version base ON base.id = held.base_id, LATERAL (
        SELECT DISTINCT ON ({way}) w.* FROM version w JOIN run r ON r.id = w.run_id
        WHERE w.dataset_id = held.dataset_id AND w.number BETWEEN base.number AND held.number
          AND w.base_id = base.id AND r.row_count IS DISTINCT FROM 0
        ORDER BY {way}, w.number DESC) v"""


async def loaded_in(sql: Sql, version_ids: Sequence[int]) -> list[list[Version]]:
    """For each version, those that brought rows from its last snapshot on, newest first.

    Of several with the same trigger, requester and credential, only the latest is returned.
    """
    records = await sql.fetch(
        f"""SELECT {VERSION}, held.id FROM version held {_loaded_in(_CREDIT)}
        WHERE held.id = ANY ($1) ORDER BY v.number DESC""",
        version_ids,
    )
    return grouped(records, version_ids, to_version)


async def arrivals(sql: Sql, dataset_ids: Sequence[int]) -> list[list[Version]]:
    """As `loaded_in` for the version that holds each dataset's rows, but with the latest of each type of sync.

    That need not be the dataset's latest version, which an event may have reported.
    """
    records = await sql.fetch(
        f"""SELECT {VERSION}, s.dataset_id FROM sync_state s JOIN version held ON held.id = s.version_id
        {_loaded_in(f"{_CREDIT}, r.sync_type")} WHERE s.dataset_id = ANY ($1) ORDER BY v.number DESC""",
        dataset_ids,
    )
    return grouped(records, dataset_ids, to_version)
