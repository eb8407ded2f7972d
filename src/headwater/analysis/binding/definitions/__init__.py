"""Reads CREATE, ALTER, DROP, COPY and their kin from tokens, since SQLGlot gives up at the first unknown option.

A reader takes a cursor, the position in the script of the cursor's text (`shift`), and the binder.
"""

from headwater.analysis.binding.definitions.places import fill, new_place
from headwater.analysis.binding.definitions.renames import sp_rename

__all__ = ["fill", "new_place", "sp_rename"]
