"""What a row source is given, and what it gives back."""

from collections.abc import AsyncIterator, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol

from headwater.model.syncs.sync_cursors import IncrementalRead
from headwater.model.syncs.tables import Batch, Json, ReadOptions
from headwater.model.workspace.definitions import CredentialSpec, DatasetSpec
from headwater.settings import Settings
from headwater.sources.secrets import secret_of


@dataclass(frozen=True, slots=True)
class RowRequest:
    """One sync's request for the rows of a dataset. `dataset`, `options` and `secret` are public."""

    spec: DatasetSpec
    credential: CredentialSpec | None
    settings: Settings
    read: ReadOptions
    columns: Sequence[str]
    """The known column names, which the source's own are matched to."""
    increment: IncrementalRead | None = None
    """Which rows are new, where the dataset has a `cursor`."""

    @property
    def dataset(self) -> str:
        """The dataset's name."""
        return self.spec.name

    @property
    def options(self) -> Mapping[str, str]:
        """The dataset's `options`, as text."""
        return dict(self.spec.options)

    @property
    def secret(self) -> str | None:
        """The secret of the dataset's credential, or None if that has no `secret_env`."""
        return secret_of(self.credential) if self.credential and self.credential.secret_env else None


class RowSource(Protocol):
    """A function that reads a dataset's rows. The entry point group `headwater.sources` names these."""

    def __call__(self, request: RowRequest, /) -> Iterable[Mapping[str, Json]] | AsyncIterator[Batch]:
        """Give each row as a mapping from column name to value. It runs in a thread, so it may block.

        The built-in sources give whole batches instead, on the event loop.
        """
