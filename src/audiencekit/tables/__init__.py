"""Any path or data frame as a checked table, and tables back to files."""

from audiencekit.tables.read import read_table
from audiencekit.tables.scan import Scan, scan_table
from audiencekit.tables.source import Source, TableLike
from audiencekit.tables.spelling import band_span, level_key, sort_levels
from audiencekit.tables.table import Table
from audiencekit.tables.write import write_table, written_whole

__all__ = [
    "Scan",
    "Source",
    "Table",
    "TableLike",
    "band_span",
    "level_key",
    "read_table",
    "scan_table",
    "sort_levels",
    "write_table",
    "written_whole",
]
