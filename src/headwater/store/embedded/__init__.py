"""The PostgreSQL that Headwater runs for itself when it is given no database."""

from headwater.store.embedded.binaries import Binaries, find_binaries
from headwater.store.embedded.postgres import EmbeddedPostgres

__all__ = ["Binaries", "EmbeddedPostgres", "find_binaries"]
