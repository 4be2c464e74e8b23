"""What a table of reach must say about itself, beyond what any table does."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

from audiencekit.display.blocks import Block, Table
from audiencekit.report.view import NamedTable

if TYPE_CHECKING:
    import polars as pl

GROUPED = ("breakdowns", "targets")  # `compute` gets one breakdown at a time, as `by`


@dataclass(frozen=True, kw_only=True)
class ReachTable(NamedTable):
    """Its functions take one campaign's fit, and those for many take all the campaigns."""

    # A report of many campaigns has it for all of them together, under each one, or only when it is asked for.
    many: Literal["together", "each", "asked"] = "each"
    compute_many: Callable[..., "pl.DataFrame"] | None = None  # by default, each campaign's rows, stacked
    show_many: Callable[[Any, Table], Iterable[Block]] = lambda campaigns, table: [table]
    terms: Sequence[tuple[str, str]] = ()
