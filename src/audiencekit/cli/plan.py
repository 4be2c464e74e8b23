"""audiencekit plan"""

from dataclasses import dataclass
from typing import Annotated, Any

from cyclopts import Parameter

from audiencekit.cli.options import Output, deliver, share


@Parameter(name="*", group="Expected reach")
@dataclass(frozen=True, kw_only=True)
class ReachLevels:
    tv: str
    """TV reach, as 0.68 or 68%."""
    online: str
    """Online reach."""
    incremental: str | None = None
    """The share reached online and not by TV (default: as if the media were independent)."""
    group_share: str = "100%"
    """To plan for one group, its share of each panel. The reach levels are then the group's."""


@Parameter(name="*", group="Panels")
@dataclass(frozen=True, kw_only=True)
class PanelChoices:
    panel_size: int | None = None
    """People in the single-source panel."""
    online_panel_size: int | None = None
    """People in the online-only panel."""
    panel_cost: float | None = None
    """The cost of one single-source panelist."""
    online_panel_cost: float | None = None
    """The cost of one online panelist."""
    design_effect: float = 1.0
    """How many times weights and households enlarge the panel's variance."""
    online_design_effect: float = 1.0
    """The same for the online panel."""


def plan(
    *,
    levels: ReachLevels,
    panels: PanelChoices = PanelChoices(),
    margin: Annotated[
        str | None, Parameter(help="The wanted half-width of the 95% interval, as 0.005 or 0.5%.", group="Goal")
    ] = None,
    budget: Annotated[float | None, Parameter(help="The most that both panels may cost.", group="Goal")] = None,
    output: Output = None,
) -> None:
    """The precision that panels give, or the panels that a precision needs.

    Both sizes give the margin. --margin and one size give the other size.
    --margin and both costs give the cheapest mix.
    --budget and both costs give the most precise mix.
    """
    from audiencekit.reach.paper.panel_sizes import plan_panels

    typed = {**vars(levels), "margin": margin}
    shares: dict[str, Any] = {name: share(f"--{name.replace('_', '-')}", text) for name, text in typed.items()}
    deliver(plan_panels(**shares, **vars(panels), budget=budget), output)
