"""Charts that PowerPoint draws itself, each with its own workbook of figures."""

import io
from typing import Any

from pptx.chart.data import CategoryChartData, XyChartData
from pptx.enum.chart import XL_CHART_TYPE, XL_LEGEND_POSITION, XL_MARKER_STYLE, XL_TICK_LABEL_POSITION, XL_TICK_MARK
from pptx.enum.dml import MSO_LINE
from pptx.oxml import parse_xml
from pptx.oxml.ns import nsdecls
from pptx.util import Pt
from xlsxwriter import Workbook

from audiencekit.display.charts import INK, MUTED, RULE, Chart, Series
from audiencekit.render.native import DASHES, MARKERS, Native, native, paler
from audiencekit.render.slides.ink import Box, Words, fill, paint


class _AsTyped:
    """python-pptx's own workbook would hold a label such as =1+1 as a formula."""

    @property
    def xlsx_blob(self: Any) -> bytes:
        options = {"in_memory": True, "strings_to_formulas": False, "strings_to_urls": False}
        with Workbook(packed := io.BytesIO(), options) as book:
            sheet = book.add_worksheet()
            sheet.add_write_handler(str, lambda sheet, *cell: sheet.write_string(*cell))
            self._workbook_writer._populate_worksheet(book, sheet)
        return packed.getvalue()


_Categories, _Points = (type("Data", (_AsTyped, kind), {}) for kind in (CategoryChartData, XyChartData))


def add_chart(slide: Any, box: Box, block: Chart) -> None:
    plan, size = native(block), 11
    kinds = {
        "bar": XL_CHART_TYPE.BAR_STACKED if plan.stacked else XL_CHART_TYPE.BAR_CLUSTERED,
        "line": XL_CHART_TYPE.LINE_MARKERS,
        "scatter": XL_CHART_TYPE.XY_SCATTER_LINES,
    }
    if plan.kind == "bar":
        box = box._replace(height=min(box.height, 1.9 + 0.75 * len(plan.places)))
    shape = slide.shapes.add_chart(kinds[plan.kind], *box.placed, _data(plan))
    shape.name, chart = plan.title, shape.chart
    Words("", 9 if plan.kind == "bar" and len(plan.places) > 12 else size, MUTED).style(chart.font)
    Words(plan.title, 13, bold=True).add_to(chart.chart_title.text_frame.paragraphs[0])
    chart.chart_title.include_in_layout = False
    _axes(chart, plan, size)
    plot = chart.plots[0]
    plot.vary_by_categories = False
    if plan.kind == "bar":
        plot.gap_width, plot.overlap = 55, 100 if plan.overlaid else 0
    if plan.labels:
        plot.has_data_labels = True
        labels = plot.data_labels
        labels.show_value, labels.number_format, labels.number_format_is_linked = True, plan.labels, False
    for drawn, series in zip(plot.series, plan.series, strict=True):
        _series(drawn, series, plan)
    chart.has_legend = len(plan.keyless) < len(plan.series)
    if chart.has_legend:
        chart.legend.position, chart.legend.include_in_layout = XL_LEGEND_POSITION.BOTTOM, False
        for place in reversed(plan.keyless):
            chart.legend._element.insert(1, _xml("legendEntry", f'<c:idx val="{place}"/><c:delete val="1"/>'))


def _data(plan: Native) -> Any:
    data = _Points() if plan.kind == "scatter" else _Categories()
    if plan.kind != "scatter":
        data.categories = plan.places
    for series in plan.series:
        if plan.kind == "scatter":
            points = data.add_series(series.name or " ")
            for place, value in zip(plan.places, series.values, strict=True):
                if value is not None:
                    points.add_data_point(place, value)
        else:
            data.add_series(series.name or " ", series.values, "0.00%" if "%" in plan.digits else "General")
    return data


def _axes(chart: Any, plan: Native, size: int) -> None:
    places, values = chart.category_axis, chart.value_axis
    values.minimum_scale, values.maximum_scale, values.major_unit = plan.scale
    for axis, digits in ((places, plan.place_digits), (values, plan.digits)):
        axis.major_tick_mark, axis.has_major_gridlines = XL_TICK_MARK.NONE, axis is values
        axis.tick_labels.number_format, axis.tick_labels.number_format_is_linked = digits, False
        axis.tick_label_position = XL_TICK_LABEL_POSITION.LOW
    values.format.line.fill.background()
    for line in (places.format.line, values.major_gridlines.format.line):
        paint(line.color, RULE)
    if plan.kind == "bar":
        # The first row goes at the top, which would take the scale there too.
        places.reverse_order = True
        places._element.xpath("../c:valAx/c:crosses")[0].set("val", "max")
        values.tick_label_position = XL_TICK_LABEL_POSITION.NEXT_TO_AXIS
        places._element.xpath("c:noMultiLvlLbl")[0].addprevious(_xml("tickLblSkip", val="1"))
    elif plan.date_steps:
        step, unit = plan.date_steps
        places._element.extend([_xml("majorUnit", val=str(step)), _xml("majorTimeUnit", val=unit)])
    if plan.axis:
        named = values if plan.kind == "bar" else places
        Words(plan.axis, size, MUTED).add_to(named.axis_title.text_frame.paragraphs[0])


def _series(drawn: Any, series: Series, plan: Native) -> None:
    if plan.kind == "bar":
        drawn.invert_if_negative = False
        fill(drawn.format.fill, plan.bar_colour(series))
    else:
        line, marker = drawn.format.line, drawn.marker
        if series.line:
            paint(line.color, series.colour)
            line.width = Pt(plan.line_width(series))
            line.dash_style = getattr(MSO_LINE, DASHES.get(series.line, "solid").upper())
        else:
            line.fill.background()
        marker.style = XL_MARKER_STYLE[MARKERS.get(series.marker, "square").upper() if series.marker else "NONE"]
        if series.marker:
            marker.size = plan.marker_size
            paint(marker.format.line.color, series.colour)
            fill(marker.format.fill, plan.marker_colour(series))
    if series.low:
        before = drawn._element.xpath("c:cat | c:xVal")[0]
        before.addprevious(_error_bars(series, plan))


def _error_bars(series: Series, plan: Native) -> Any:
    """python-pptx has no call for them."""
    xml = '<c:errDir val="y"/>' * (plan.kind != "bar")
    xml += '<c:errBarType val="both"/><c:errValType val="cust"/><c:noEndCap val="1"/>'
    for side, lengths in (("plus", series.high), ("minus", series.low)):
        pairs = zip(lengths, series.values, strict=True)
        kept = [length for length, value in pairs if value is not None or plan.kind != "scatter"]
        points = "".join(f'<c:pt idx="{place}"><c:v>{length!r}</c:v></c:pt>' for place, length in enumerate(kept))
        count = f'<c:formatCode>General</c:formatCode><c:ptCount val="{len(kept)}"/>'
        xml += f"<c:{side}><c:numLit>{count}{points}</c:numLit></c:{side}>"
    colour = INK if plan.kind == "bar" else paler(series.colour, 0.5)
    ink = '<a:schemeClr val="tx1"/>' if colour == INK else f'<a:srgbClr val="{colour[1:]}"/>'
    return _xml("errBars", f'{xml}<c:spPr><a:ln w="15875"><a:solidFill>{ink}</a:solidFill></a:ln></c:spPr>')


def _xml(tag: str, inner: str = "", **attributes: str) -> Any:
    element = parse_xml(f"<c:{tag} {nsdecls('c', 'a')}>{inner}</c:{tag}>")
    element.attrib.update(attributes)
    return element
