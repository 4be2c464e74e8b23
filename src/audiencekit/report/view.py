"""What the user asked to see of a result, and the tables that can be asked for."""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import TYPE_CHECKING, Any, Literal, TypeVar

from audiencekit.display.blocks import Block, Column, Table
from audiencekit.display.look import Look
from audiencekit.errors import InputError

if TYPE_CHECKING:
    import polars as pl

    from audiencekit.tables import TableLike

Breakdown = tuple[str, ...]
Place = Literal["printout", "page", "workbook"]
EVERYWHERE: tuple[Place, ...] = ("printout", "page", "workbook")
_FLAGS = {"breakdowns": "by", "targets": "target"}


@dataclass(frozen=True)
class View:
    table: str | None = None
    breakdowns: tuple[Breakdown, ...] = ()
    targets: Any = None
    up_to: int = 10
    schedule: "TableLike | None" = None
    schedule_by: str = "insertion"
    guarantee: float | None = None
    curve: "TableLike | Sequence[float] | None" = None
    look: Look = Look()  # noqa: RUF009 (it is frozen)

    @classmethod
    def checked(
        cls,
        breakdowns: Sequence[str | Sequence[str]] = (),
        targets: Any = None,
        table: str | None = None,
        *,
        compare: bool = False,
        difference: bool = False,
        **rest: Any,
    ) -> "View":
        asked = {name for name in (table, compare and "compare", difference and "difference") if name}
        if len(asked) > 1:
            raise InputError(f"Ask for one table at a time, not for {' and '.join(sorted(asked))}.")
        each = [breakdowns] if isinstance(breakdowns, str) else breakdowns
        lists = ((by,) if isinstance(by, str) else tuple(by) for by in each)
        return cls(next(iter(asked), None), tuple(dict.fromkeys(filter(None, lists))), targets or None, **rest)

    @property
    def options(self) -> dict[str, Any]:
        """Those that differ from the defaults."""
        given = ((name, value, getattr(View, name)) for name, value in vars(self).items() if value is not None)
        return {
            name: value for name, value, default in given if name != "look" and (default is None or value != default)
        }

    def require_taken(self, shown: Collection["NamedTable"], offered: Collection["NamedTable"]) -> None:
        """Refuse an option that none of the tables shown would act on."""
        for option in self.options:
            if option != "table" and not any(option in table.takes for table in shown):
                subject = f'the table "{next(iter(shown)).name}"' if len(shown) == 1 else "this report"
                takers = " or ".join(table.name for table in offered if option in table.takes)
                raise InputError(
                    f"{option} does not apply to {subject}. Leave out --{_FLAGS.get(option, option).replace('_', '-')}"
                    + (f", or ask for the table {takers}." if takers else ".")
                )


@dataclass(frozen=True)
class NamedTable:
    """One of a result's tables. The functions take the result first."""

    name: str  # as --table and `save` take it
    about: str
    columns: Sequence[Column] = ()  # those that a reader sees; by default, all
    _: KW_ONLY
    compute: Callable[..., "pl.DataFrame"] | None = None  # by default, the result's method of the table's name
    takes: Collection[str] = ()  # the options of a View that it acts on
    available: Callable[[Any], bool] = lambda result: True
    places: Collection[Place] = ("page", "workbook")  # where it appears without being asked for
    sheet: str = ""  # by default, the name with a capital
    title: str = ""  # by default, the sheet's
    introduction: str = ""
    technical: bool = False  # a report has it in the appendix, unless it was asked for
    finding: Callable[[Any, Table], str] = lambda result, table: ""  # in a report, the sentence that opens it
    empty: str = "There are no rows to show."
    notes: Callable[[Any], Sequence[str]] = lambda result: ()  # what a reader must know of this result's figures
    show: Callable[[Any, Table], Iterable[Block]] = lambda result, table: [table]
    charts: Callable[[Any, "pl.DataFrame", View], Iterable[Block]] = lambda result, frame, view: ()

    @property
    def heading(self) -> str:
        return self.title or self.sheet or self.name.capitalize()

    def frame(self, result: Any, **options: Any) -> "pl.DataFrame":
        compute: Callable[..., pl.DataFrame] = self.compute or getattr(type(result), self.name.replace("-", "_"))
        return compute(result, **options)


T = TypeVar("T", bound=NamedTable)


def by_name(*tables: T) -> dict[str, T]:
    """A result's list of tables. The first is its main one."""
    return {table.name: table for table in tables}
