"""Charts that Excel draws itself, from figures on a sheet of their own."""

import datetime as dt
from collections.abc import Callable, Sequence
from typing import Any

from xlsxwriter.utility import xl_range_abs

from audiencekit.display.charts import INK, MUTED, RULE, Chart, Series
from audiencekit.render.native import DASHES, MARKERS, Native, native, paler
from audiencekit.render.workbook.tidy import write_text

DATA = "Chart data"
_FONT = {"name": "Arial", "size": 9, "color": MUTED, "bold": False}


class Charts:
    def __init__(self, book: Any, form: Callable[..., Any]) -> None:
        self.book, self.form, self.rows = book, form, list[Sequence[Any]]()

    def _kept(self, *values: Any) -> list[Any]:
        """Where they will be. Titles go there too, since XlsxWriter would take one such as =A!B1 for a reference."""
        self.rows.append(values)
        return [DATA, len(self.rows) - 1, 0, len(self.rows) - 1, len(values) - 1]

    def of(self, block: Chart) -> Any:
        plan = native(block)
        subtype = {"subtype": "straight_with_markers"} if plan.kind == "scatter" else {}
        chart = self.book.add_chart({"type": plan.kind} | ({"subtype": "stacked"} if plan.stacked else subtype))
        chart.set_title(
            {"name": self._kept(plan.title)[:3], "name_font": _FONT | {"size": 11, "color": INK, "bold": True}}
        )
        places = self._kept(*plan.places)
        for series in plan.series:
            cells = {"name": self._kept(series.name or " ")[:3], "values": self._kept(*series.values)}
            chart.add_series({"categories": places, **cells, **self._look(series, plan)})
        shared: dict[str, Any] = {"num_font": _FONT, "name_font": _FONT, "major_tick_mark": "none"}
        across = shared | {"num_format": plan.place_digits, "line": {"color": RULE}, "label_position": "low"}
        values = shared | dict(zip(("min", "max", "major_unit"), plan.scale, strict=True))
        values |= {"num_format": plan.digits, "line": {"none": True}}
        values |= {"major_gridlines": {"visible": True, "line": {"color": RULE}}}
        name = {"name": self._kept(plan.axis)[:3]} if plan.axis else {}
        if plan.kind == "bar":
            # The first row goes at the top, which would take the scale there too.
            chart.set_y_axis(across | {"reverse": True, "interval_unit": 1, "crossing": "max"})
            chart.set_x_axis(values | name)
        else:
            if steps := plan.date_steps:
                across |= {"date_axis": True, "major_unit": steps[0], "major_unit_type": steps[1]}
            chart.set_x_axis(across | name)
            chart.set_y_axis(values)
        keyless = len(plan.keyless) == len(plan.series)
        chart.set_legend({"none": keyless, "position": "bottom", "font": _FONT, "delete_series": plan.keyless})
        chart.set_chartarea({"border": {"none": True}})
        return chart

    def _look(self, series: Series, plan: Native) -> dict[str, Any]:
        look: dict[str, Any]
        if plan.kind == "bar":
            look = {"fill": {"color": plan.bar_colour(series)}, "gap": 55, "overlap": 100 * plan.overlaid}
            look |= {"data_labels": {"value": True, "num_format": plan.labels, "font": _FONT}} if plan.labels else {}
        else:
            line = {"color": series.colour, "width": plan.line_width(series)}
            line |= {"dash_type": DASHES.get(series.line, "solid")}
            marker = {"type": MARKERS.get(series.marker, "square"), "size": plan.marker_size}
            marker |= {"border": {"color": series.colour}, "fill": {"color": plan.marker_colour(series)}}
            look = {"line": line if series.line else {"none": True}}
            look |= {"marker": marker if series.marker else {"type": "none"}}
        if series.low:
            ink = {"color": INK if plan.kind == "bar" else paler(series.colour, 0.5), "width": 1.25}
            bars: dict[str, Any] = {"type": "custom", "end_style": 0}
            for side, lengths in (("plus", series.high), ("minus", series.low)):
                bars |= {
                    f"{side}_values": f"='{DATA}'!{xl_range_abs(*self._kept(*lengths)[1:])}",
                    f"{side}_data": lengths,
                }
            look["x_error_bars" if plan.kind == "bar" else "y_error_bars"] = bars | {"line": ink}
        return look

    def close(self) -> None:
        """Once the last chart is made."""
        if not self.rows:
            return
        sheet = self.book.add_worksheet(DATA)
        sheet.hide()
        for row, values in enumerate(self.rows):
            for place, value in enumerate(values):
                if isinstance(value, str):
                    write_text(sheet, row, place, value, self.form())
                elif isinstance(value, dt.date):
                    sheet.write_datetime(row, place, value, self.form(num_format="d mmm yyyy"))
                elif value is not None:
                    sheet.write_number(row, place, value)
