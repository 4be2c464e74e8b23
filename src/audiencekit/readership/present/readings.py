"""Waves reduced to readings."""

from audiencekit.display.blocks import Block, Finding
from audiencekit.display.styles import counted, day
from audiencekit.readership.present.wording import column
from audiencekit.readership.waves.reduction import Readings
from audiencekit.report.result import ONE_TABLE, Presenter
from audiencekit.report.view import NamedTable


class ReadingsPresenter(Presenter[Readings, NamedTable]):
    title, column, tables = "Readings", column, ONE_TABLE

    def digest(self) -> list[Block]:
        rows = self.result.table()
        text = (
            f"{counted(len(rows), 'reading')} of {counted(rows['title'].n_unique(), 'title')}, from interviews of"
            f" {day(rows['first_interview'].min())} to {day(rows['last_interview'].max())}."
        )
        return [Finding(text)]
