"""What the user asked to see of a result."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from audiencekit.errors import InputError, require_choice

if TYPE_CHECKING:
    from audiencekit.reach.model.targets import Targets
    from audiencekit.tables import TableLike

Breakdown = tuple[str, ...]


@dataclass(frozen=True)
class View:
    table: str | None = None
    breakdowns: tuple[Breakdown, ...] = ()
    targets: "Targets | None" = None
    up_to: int = 10
    schedule: "TableLike | None" = None
    schedule_by: str = "insertion"
    curve: "TableLike | Sequence[float] | None" = None

    @classmethod
    def checked(
        cls,
        breakdowns: Sequence[str | Sequence[str]] = (),
        targets: "Targets | None" = None,
        table: str | None = None,
        *,
        compare: bool = False,
        difference: bool = False,
        up_to: int = 10,
    ) -> "View":
        asked = {name for name in (table, compare and "compare", difference and "difference") if name}
        if len(asked) > 1:
            raise InputError(f"Ask for one table at a time, not for {' and '.join(sorted(asked))}.")
        each = [breakdowns] if isinstance(breakdowns, str) else breakdowns
        lists = ((by,) if isinstance(by, str) else tuple(by) for by in each)
        return cls(next(iter(asked), None), tuple(dict.fromkeys(filter(None, lists))), targets, up_to)

    def choice(self, tables: Sequence[str]) -> str:
        """The table asked for, which is the first of these unless another is named."""
        require_choice("table", self.table or tables[0], tables)
        return self.table or tables[0]

    @property
    def options(self) -> dict[str, object]:
        """Those that differ from the defaults."""
        plain = View()
        given = ((name, value) for name, value in vars(self).items() if value is not None)
        return {name: value for name, value in given if name in ("schedule", "curve") or value != getattr(plain, name)}
