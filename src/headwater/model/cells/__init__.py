"""Reading cells as typed values.

Cells are stored with their text. A sync checks each mapped column once, and a read converts its cells.
"""

from headwater.model.cells.column_check import ColumnCheck
from headwater.model.cells.conversion import convert, parse_time

__all__ = ["ColumnCheck", "convert", "parse_time"]
