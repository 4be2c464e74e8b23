"""The default method's name and wording."""

from typing import TYPE_CHECKING

from audiencekit.reach.model.method import Method

if TYPE_CHECKING:
    from audiencekit.reach.model.counts import ReachData
    from audiencekit.reach.model.estimate import Estimate


class Bayes(Method):
    name = "bayes"
    title = "Bayesian model"
    description = (
        "A Bayesian model estimates TV and online exposure in every demographic cell. It takes the level from the"
        " single-source panel, learns how far the online panel is biased and how far the two media depend on each"
        " other, and borrows only as far as that allows. Intervals come from the model's posterior."
    )
    assumption = "borrows from the online panel and from independence as far as the data allow"
    reliance = "The estimate takes neither assumption for granted: where one fails, it borrows less."

    def estimate(self, data: "ReachData", *, intervals: bool, seed: int) -> "Estimate":
        from audiencekit.reach.bayes.estimator import bayes
        from audiencekit.reach.model.pair import as_pair

        return bayes(as_pair(data), intervals=intervals, seed=seed)
