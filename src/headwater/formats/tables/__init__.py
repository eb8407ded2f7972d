"""Readers that turn a file, or records that are already parsed, into batches of rows."""

from headwater.formats.tables.files import FORMATS, read_table
from headwater.formats.tables.record_paths import records_at
from headwater.formats.tables.records import batch_records

__all__ = ["FORMATS", "batch_records", "read_table", "records_at"]
