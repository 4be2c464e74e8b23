"""The user's choices of how to estimate."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from audiencekit.errors import InputError, require_seed
from audiencekit.reach.methods import find_method
from audiencekit.reach.model.campaign import Campaign
from audiencekit.reach.model.counts import ReachData
from audiencekit.reach.model.estimate import Estimate
from audiencekit.reach.model.method import Method
from audiencekit.reach.model.placed import estimate_placed
from audiencekit.reach.paper.deir_options import DeirOptions
from audiencekit.record import Record

if TYPE_CHECKING:
    from audiencekit.reach.norms.norms import Norms, NormsLike


@dataclass(frozen=True)
class Settings:
    method: Method
    intervals: bool
    seed: int
    norms: "Norms | None" = None
    category: str | None = None  # the campaign's, by which norms are kept apart

    @classmethod
    def of(
        cls,
        method: str | DeirOptions | Method = "bayes",
        intervals: bool = True,
        seed: int = 0,
        norms: "NormsLike | None" = None,
        category: str | None = None,
    ) -> "Settings":
        require_seed(seed)
        if norms is not None:
            from audiencekit.reach.norms.norms import Norms

            norms = Norms.read(norms)
        return cls(find_method(method), intervals, seed, norms, None if category is None else str(category).strip())

    def for_use(self) -> "Settings":
        """For a run that makes no norms, where a category can only choose among them."""
        if self.category is not None and self.norms is None:
            raise InputError("A category applies only to norms. Give the norms too, or leave it out.")
        return self

    @property
    def record(self) -> Record:
        method = self.method
        record = Record.of_options(method=method.name, intervals=self.intervals, seed=self.seed, **method.options)
        if self.norms is None:
            return record
        read = self.norms.as_input
        return record + Record(inputs=(read,)) + Record.of_options(norms=read.name, category=self.category)

    def estimate(self, data: ReachData) -> Estimate:
        return estimate_placed(self.method, data, intervals=self.intervals, seed=self.seed)

    def informed_estimate(self, campaign: Campaign) -> tuple[Estimate, Record]:
        """With the norms, if there are any, and an account of their use."""
        if self.norms is None:
            return self.estimate(campaign.data), Record()
        from audiencekit.reach.norms.use import estimate_with

        return estimate_with(self.norms, self.category, campaign, self.method, intervals=self.intervals, seed=self.seed)
