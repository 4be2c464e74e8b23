"""Any path or data frame as a checked table, and tables back to files."""

from audiencekit.tables.files import each_file
from audiencekit.tables.read import read_table
from audiencekit.tables.scan import Scan, scan_table
from audiencekit.tables.source import Source, TableLike
from audiencekit.tables.strays import stray_spellings
from audiencekit.tables.table import Table
from audiencekit.tables.totals import names_everyone, summed_levels
from audiencekit.tables.units import SMALLEST_PLAIN_POPULATION
from audiencekit.tables.values.spelling import band_span, level_key, sort_levels
from audiencekit.tables.write import write_table, written_whole

__all__ = [
    "SMALLEST_PLAIN_POPULATION",
    "Scan",
    "Source",
    "Table",
    "TableLike",
    "band_span",
    "each_file",
    "level_key",
    "names_everyone",
    "read_table",
    "scan_table",
    "sort_levels",
    "stray_spellings",
    "summed_levels",
    "write_table",
    "written_whole",
]
