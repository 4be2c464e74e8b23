"""The options of `audiencekit reach` that ask what else the budget could have done."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from cyclopts import Parameter

from audiencekit.cli.media import by_medium
from audiencekit.cli.numbers import typed_number
from audiencekit.cli.options import share
from audiencekit.errors import InputError

if TYPE_CHECKING:
    from audiencekit.reach.results.best_split import BestSplit
    from audiencekit.report.result import Result


@Parameter(name="*", group="What if")
@dataclass(frozen=True, kw_only=True)
class ScenarioOptions:
    what_if: list[str] | None = None
    """Multiples of the media's delivery: tv=0.85,meta=2, or tv=-15%,meta=+100%. Repeat it for more scenarios."""
    what_if_spend: list[str] | None = None
    """The same, as a new spend: tv=8e6,meta=1.4e6."""
    best_split: bool = False
    """Find the split of the budget that reaches most. Each option below implies it."""
    budget: float | None = None
    """The amount to split (default: what was spent)."""
    wanted_reach: str | None = None
    """In place of a budget, find the least spend for this net reach, as 0.8 or 80%."""
    split_target: str | None = None
    """Whose reach to raise, written as for --target (default: everyone's)."""
    at_least: int | None = None
    """The exposures that it takes to count as reached (default: 1)."""
    least_spend: list[str] | None = None
    """Lower bounds, by medium: tv=5e6."""
    most_spend: list[str] | None = None
    """Upper bounds, by medium (default: 3 times its actual spend)."""

    def added_to(self, result: "Result", table: str | None) -> "Result":
        from audiencekit.reach.results.fit import Fit

        split = self.budget, self.wanted_reach, self.split_target, self.at_least, self.least_spend, self.most_spend
        splits = self.best_split or table == "best-split" or any(each is not None for each in split)
        if not (splits or self.what_if or self.what_if_spend):
            if table == "what-if":
                raise InputError("The table what-if needs a scenario, such as --what-if tv=0.85.")
            return result
        if not isinstance(result, Fit):
            raise InputError("A what-if or a best split is for one campaign. Choose it with --campaign.")
        asked: list[Fit | BestSplit[Fit]] = [
            *(result.what_if(by_medium("--what-if", [text], _factor)) for text in self.what_if or ()),
            *(
                result.what_if(spend=by_medium("--what-if-spend", [text], _new_spend))
                for text in self.what_if_spend or ()
            ),
        ]
        if splits:
            least = by_medium("--least-spend", self.least_spend, typed_number)
            most = by_medium("--most-spend", self.most_spend, typed_number)
            best = result.best_split(
                self.budget,
                reach=share("--wanted-reach", self.wanted_reach),
                target=self.split_target,
                at_least=1 if self.at_least is None else self.at_least,
                bounds={name: (least.get(name), most.get(name)) for name in least | most},
            )
            asked.append(best)
        return result.with_scenarios(asked)


def _factor(option: str, text: str) -> float:
    """A multiple, or a percentage whose sign shows that it is a change."""
    signed, percentage = text.startswith(("+", "-")), text.endswith("%")
    if signed != percentage:
        raise InputError(f'{option} is "{text}". Give a multiple, as in 0.85, or a change, as in -15% or +15%.')
    return 1 + typed_number(option, text[:-1]) / 100 if signed else typed_number(option, text)


def _new_spend(option: str, text: str) -> float:
    if text.startswith(("+", "-")):
        raise InputError(f'{option} is "{text}", which looks like a change. Give the whole new spend, with no sign.')
    return typed_number(option, text)
