"""The default method's name and wording."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from audiencekit.reach.model.method import Method

if TYPE_CHECKING:
    from audiencekit.reach.bayes.priors import ReachPriors
    from audiencekit.reach.model.counts import ReachData
    from audiencekit.reach.model.estimate import Estimate


@dataclass(frozen=True)
class Bayes(Method):
    priors: "ReachPriors | None" = None

    name = "bayes"
    title = "Bayesian model"
    description = (
        "A Bayesian model estimates exposure to every combination of media in every demographic cell. It takes the"
        " level from the single-source panel, learns how far each further source is biased and how far the media"
        " depend on each other, and borrows only as far as that allows. Intervals come from the model's posterior."
    )
    assumption = "borrows from the online panel and from independence as far as the data allow"
    reliance = "The estimate takes no assumption for granted: where one fails, it borrows less."

    def estimate(self, data: "ReachData", *, intervals: bool, seed: int) -> "Estimate":
        from audiencekit.reach.bayes.estimator import bayes

        return bayes(data, intervals=intervals, seed=seed, priors=self.priors)
