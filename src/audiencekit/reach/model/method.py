"""What a reach method is. Naming one loads no numerical library, so each imports its estimator when it runs."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import TYPE_CHECKING, ClassVar

if TYPE_CHECKING:
    from audiencekit.reach.model.counts import ReachData
    from audiencekit.reach.model.estimate import Estimate


class Method(ABC):
    """An estimator with its own name and wording. Pass one as `method=`, or list it in `reach.methods.METHODS`."""

    name: ClassVar[str]  # as users type it
    title: ClassVar[str]  # as tables and charts show it
    description: ClassVar[str]  # sentences for a report
    assumption: ClassVar[str] = ""  # a phrase for the comparison of methods
    reliance: ClassVar[str] = ""  # a sentence on what a failed check means for the estimate
    relies_on: ClassVar[tuple[str, ...]] = ()  # "agreement" of the sources, or "independence" of the media
    interval_note: ClassVar[str] = ""  # a sentence for a report that has intervals
    two_media: ClassVar[bool] = False  # whether it takes only a pair

    @abstractmethod
    def estimate(self, data: "ReachData", *, intervals: bool, seed: int) -> "Estimate":
        """Each cell's shares of the outcomes, with draws if `intervals` is set."""

    @property
    def label(self) -> str:
        """The name, with whatever tells this variant from others."""
        return self.name

    @property
    def options(self) -> Mapping[str, object]:
        """What the record needs, beside the name, to repeat the run."""
        return {}
