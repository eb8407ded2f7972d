"""Warning of an import that retracts most of its origin's lineage, or refusing it."""

from collections.abc import Collection
from datetime import datetime

from headwater.model.errors import HeadwaterError
from headwater.model.lineage.retractions import describe_loss, mass_retraction
from headwater.store.catalog import assets
from headwater.store.db.database import Transaction
from headwater.store.lineage import sizes
from headwater.writing.lineage.recording import Recorded
from headwater.writing.writer import Writer


async def check_retraction(
    tx: Transaction,
    writer: Writer,
    recorded: Recorded,
    origins: Collection[str],
    at: datetime,
    folders: Collection[str] = (),
) -> None:
    """Add a warning to `recorded` if the write at `at` took back most of an origin's lineage, or of a folder's.

    Where the writer refuses that, raise an error instead, which undoes the write.
    """
    if not (recorded.retracted or recorded.replaced or (recorded.unchanged and recorded.reshaped)):
        return
    loss = mass_retraction(*await sizes.before_and_after(tx, origins, at), folders)
    if loss is None:
        return
    ids = {*loss.lost_column_edges, *(asset_id for edge in loss.lost_edges for asset_id in edge)}
    found = await assets.by_ids(tx, list(ids))
    names = {asset.id: asset.identity for asset in found if asset and writer.viewer.sees(asset)}
    text = describe_loss(loss, names.get)
    if writer.refuse_mass_retraction:
        raise HeadwaterError(
            f"This import would retract {text}\nNothing was stored. If this is meant, import without refusing it."
        )
    recorded.warnings.append(
        f"This import retracts {text}\nImpact and markings do not follow what is retracted. "
        "If this is a mistake, importing the right input brings it back."
    )
