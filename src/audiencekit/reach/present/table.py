"""What a table of reach must say about itself, and the groups of people that it is shown for."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from audiencekit.display.blocks import Block, Table
from audiencekit.report.view import Breakdown, NamedTable, View

if TYPE_CHECKING:
    import polars as pl

    from audiencekit.reach.results.fit import Fit

GROUPED = ("breakdowns", "targets")  # `compute` gets one breakdown at a time, as `by`
MOST_CHARTED = 120  # groups; more are left to the table


@dataclass(frozen=True, kw_only=True)
class ReachTable(NamedTable):
    """Its functions take one campaign's fit, and those for many take all the campaigns."""

    # A report of many campaigns has it for all of them together, under each one, or only when it is asked for.
    many: Literal["together", "each", "asked"] = "each"
    compute_many: Callable[..., "pl.DataFrame"] | None = None  # by default, each campaign's rows, stacked
    show_many: Callable[[Any, Table], Iterable[Block]] = lambda campaigns, table: [table]
    terms: Sequence[tuple[str, str]] = ()
    costly: bool = False  # so that it is left out unless it is asked for
    whole: bool = False  # `compute` takes the whole result and the view's options, and makes its own groups


class Grouping(NamedTuple):
    by: Breakdown = ()
    targets: Any = None

    def labels(self, fit: "Fit") -> list[str]:
        """The columns that say which group a row is, spelt as the data spell them."""
        return list(fit.groups(*self).labels)

    def title(self, fit: "Fit") -> str:
        if not self.by:
            return "Targets" if self.targets else "Everyone"
        return ("Targets by " if self.targets else "By ") + " and ".join(Grouping(self.by).labels(fit))


def asked_groupings(view: View) -> list[Grouping]:
    """The targets, each breakdown within them, then each breakdown of everyone."""
    within = [Grouping(by, view.targets) for by in ((), *view.breakdowns) if view.targets]
    return [*within, *map(Grouping, view.breakdowns)]


def bought(view: View) -> Grouping:
    """Whom the headline is about: the first target, or else everyone."""
    if isinstance(view.targets, Mapping):
        return Grouping((), dict([next(iter(view.targets.items()))]))
    return Grouping((), view.targets if view.targets is None or isinstance(view.targets, str) else view.targets[:1])


def groupings(fit: "Fit", view: View) -> list[Grouping]:
    """Those asked for and, with no breakdown among them, each demographic of everyone."""
    usual = () if view.breakdowns else fit.campaign.data.cells.demographics
    return [*asked_groupings(view), *(Grouping((each.name,)) for each in usual)]
