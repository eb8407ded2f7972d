"""What one sync works from."""

from collections.abc import Sequence
from dataclasses import dataclass

from headwater.model.records import SyncType
from headwater.model.syncs.sync_cursors import SyncCursor
from headwater.model.syncs.tables import ReadOptions
from headwater.store.syncs.sync_state import SyncState
from headwater.store.syncs.synced_versions import SyncedVersion


@dataclass(frozen=True, slots=True)
class SyncPlan:
    """The settings and stored state that one sync works from. Its source gets them before it reads."""

    sync_type: SyncType
    options: ReadOptions
    key_columns: tuple[str, ...]
    expected: Sequence[str]
    """The known column names, which the source's headers are matched to."""
    state: SyncState | None
    cursor: SyncCursor | None
    """Where in the source the last sync stopped, if this one resumes from there."""
    restoring: SyncedVersion | None = None
    """The version whose rows a revert brings back."""

    @property
    def standing(self) -> SyncState | None:
        """The state of the stored rows that this sync adds to. None for a snapshot, or for the first sync."""
        return None if self.sync_type is SyncType.SNAPSHOT else self.state
