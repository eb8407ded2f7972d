"""What every use case starts from."""

from dataclasses import dataclass

from headwater.model.access import Viewer
from headwater.settings import Settings
from headwater.store.database import Database


@dataclass(frozen=True, slots=True)
class Writer:
    """Each use case takes one, and checks its viewer's rights itself."""

    database: Database
    viewer: Viewer
    settings: Settings
