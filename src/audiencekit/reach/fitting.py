"""The user's choices of how to estimate."""

from dataclasses import dataclass

from audiencekit.errors import require_seed
from audiencekit.reach.methods import find_method
from audiencekit.reach.model.counts import ReachData
from audiencekit.reach.model.estimate import Estimate
from audiencekit.reach.model.method import Method
from audiencekit.reach.paper.deir_options import DeirOptions
from audiencekit.record import Record


@dataclass(frozen=True)
class Settings:
    method: Method
    intervals: bool
    seed: int

    @classmethod
    def of(cls, method: str | DeirOptions | Method = "bayes", intervals: bool = True, seed: int = 0) -> "Settings":
        require_seed(seed)
        return cls(find_method(method), intervals, seed)

    @property
    def record(self) -> Record:
        method = self.method
        return Record.of_options(method=method.name, intervals=self.intervals, seed=self.seed, **method.options)

    def estimate(self, data: ReachData) -> Estimate:
        return self.method.estimate(data, intervals=self.intervals, seed=self.seed)
