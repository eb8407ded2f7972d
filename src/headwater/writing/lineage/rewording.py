"""Recognises derivations that an earlier release stored from the same SQL, with other texts for its formulas."""

from collections.abc import Sequence
from dataclasses import replace

from headwater.store.db.database import Transaction
from headwater.store.lineage import wordings
from headwater.store.lineage.derivations import BoundDerivation, OpenDerivation
from headwater.store.lineage.wordings import Wording
from headwater.writing.lineage.binding import DIGEST_MARK, content_digest, digest


async def reword(tx: Transaction, pairs: Sequence[tuple[OpenDerivation, BoundDerivation]]) -> set[int]:
    """Update in place the stored derivations that differ from the new ones only in wording, and return their ids."""
    earlier = [(old, new) for old, new in pairs if old.digest and not old.digest.startswith(DIGEST_MARK)]
    if not earlier:
        return set()
    stored = await wordings.by_ids(tx, [old.id for old, _ in earlier])
    same = [(old.id, new) for old, new in earlier if old.digest in _earlier_digests(new, stored[old.id])]
    await wordings.reword(tx, same)
    return {known for known, _ in same}


def _earlier_digests(new: BoundDerivation, stored: Wording) -> set[str]:
    """Return the digests that earlier releases could have given a derivation, with conditions and without."""
    # The stored texts have lost their passwords, so the new ones are tried too.
    contents = {content_digest(new)}
    # Without SQL, the expressions are all that tells how it is computed.
    if new.derivation.sql:
        contents.add(content_digest(_worded(new, stored)))
    conditions = (
        [flow.flow.conditions for flow in new.flows],
        [stored.conditions.get((flow.source_id, flow.target_id), ()) for flow in new.flows],
    )
    return contents | {digest([content, texts]) for content in contents for texts in conditions}


def _worded(new: BoundDerivation, stored: Wording) -> BoundDerivation:
    flows = (
        replace(
            bound,
            flow=replace(
                bound.flow, expressions=tuple(stored.expressions.get((bound.source_id, bound.target_id), ()))
            ),
        )
        for bound in new.flows
    )
    counted = (
        replace(count, expressions=tuple(stored.counts.get((count.source_asset_id, count.target_id), ())))
        for count in new.counted
    )
    return replace(new, flows=tuple(flows), counted=tuple(counted))
