"""Which groups of people a report shows."""

from typing import TYPE_CHECKING, Any, NamedTuple

from audiencekit.report.view import Breakdown, View

if TYPE_CHECKING:
    from audiencekit.reach.results.reach_fit import ReachFit

MOST_CHARTED = 120  # groups; more are left to the table


class Grouping(NamedTuple):
    by: Breakdown = ()
    targets: Any = None

    def labels(self, fit: "ReachFit") -> list[str]:
        """The columns that say which group a row is, spelt as the data spell them."""
        return list(fit.groups(*self).labels)

    def title(self, fit: "ReachFit") -> str:
        if not self.by:
            return "Targets" if self.targets else "Everyone"
        return ("Targets by " if self.targets else "By ") + " and ".join(Grouping(self.by).labels(fit))


def asked_groupings(view: View) -> list[Grouping]:
    """The targets, then each breakdown within them."""
    return [Grouping(by, view.targets) for by in (((), *view.breakdowns) if view.targets else view.breakdowns)]


def groupings(fit: "ReachFit", view: View) -> list[Grouping]:
    """Those asked for and, with no breakdown among them, each demographic of everyone."""
    usual = () if view.breakdowns else fit.campaign.data.cells.demographics
    return [*asked_groupings(view), *(Grouping((each.name,)) for each in usual)]
