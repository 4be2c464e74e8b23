"""From one campaign's counts and the user's choices to an estimate."""

from dataclasses import dataclass
from numbers import Integral

import numpy as np

from audiencekit.errors import InputError, require_choice
from audiencekit.reach.adjust.official_reach import match_tv_reach
from audiencekit.reach.methods import METHODS, estimator
from audiencekit.reach.model.counts import ReachData
from audiencekit.reach.model.estimate import Estimate
from audiencekit.reach.paper.deir_options import DeirOptions
from audiencekit.record import Record


@dataclass(frozen=True)
class Settings:
    method: str = "bayes"
    intervals: bool = True
    seed: int = 0
    tv_reach: float | None = None
    deir: DeirOptions | None = None

    @classmethod
    def of(cls, method: str | DeirOptions, intervals: bool, seed: int, tv_reach: float | None = None) -> "Settings":
        if isinstance(method, DeirOptions):
            return cls("deir", intervals, seed, tv_reach, method)
        return cls(method, intervals, seed, tv_reach)

    @property
    def record(self) -> Record:
        options = {"method": self.method, "intervals": self.intervals, "seed": self.seed, "tv_reach": self.tv_reach}
        return Record.of_options(**options, **(vars(self.deir) if self.deir else {}))

    def __post_init__(self) -> None:
        require_choice("method", self.method, METHODS)
        if not isinstance(self.seed, Integral) or self.seed < 0:
            raise InputError(f"seed is {self.seed!r}. Use a whole number from 0 up.")
        if self.tv_reach is not None and not 0 < self.tv_reach < 1:
            hint = f" For {self.tv_reach:g}%, give {self.tv_reach / 100:g}." if 1 < self.tv_reach < 100 else ""
            raise InputError(f"tv_reach is {self.tv_reach:g}, but it must be a share between 0 and 1.{hint}")


def fit_estimate(data: ReachData, settings: Settings) -> tuple[Estimate, Record]:
    estimate = estimator(settings.method, settings.deir)(data, intervals=settings.intervals, seed=settings.seed)
    if settings.tv_reach is None:
        return estimate, Record()
    before = np.average(estimate.shares[:, 1::2].sum(1), weights=data.cells.population)
    note = (
        f"TV reach was moved from {before:.2%} to the official {settings.tv_reach:.2%}, which is taken as exact. "
        "Online reach and each cell's odds ratio are unchanged."
    )
    return match_tv_reach(data.cells, estimate, settings.tv_reach), Record(adjustments=(note,))
