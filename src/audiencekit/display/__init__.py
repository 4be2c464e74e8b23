"""What it takes to show a table or a finding. Results print themselves with it, and reports are built on it."""

from abc import ABC, abstractmethod

from audiencekit.display.blocks import Block, Facts
from audiencekit.display.digests import shortened
from audiencekit.record import Record

MOST_ROWS = 20
MOST_WARNINGS = 5


class Displayed(ABC):
    """A result that prints compactly in a terminal and a notebook. Its dataclass must set `repr=False`."""

    record: Record

    @abstractmethod
    def digest(self) -> list[Block]:
        """The finding and the main table, as the blocks that printouts and reports open with."""

    def _compact(self) -> list[Block]:
        warnings = [("Warning", warning) for warning in self.record.warnings[:MOST_WARNINGS]]
        if (rest := len(self.record.warnings) - MOST_WARNINGS) > 0:
            warnings.append(("", f"{rest:,} more are in record.warnings."))
        return [*shortened(self.digest(), MOST_ROWS), Facts(warnings)]

    def __repr__(self) -> str:
        from audiencekit.display.text import as_text

        return as_text(self._compact())

    def _repr_html_(self) -> str:
        from audiencekit.display.markup import as_markup

        return "".join(map(as_markup, self._compact()))
