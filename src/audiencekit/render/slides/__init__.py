"""A report as a PowerPoint deck: a slide for each finding, then the tables behind its charts, then the method."""

import copy
import datetime as dt
import io
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from textwrap import shorten
from typing import Any

from pptx.enum.shapes import PP_PLACEHOLDER
from pptx.util import Pt
from rich.cells import cell_len

from audiencekit.display.blocks import (
    Block,
    Caution,
    Facts,
    Finding,
    Report,
    Section,
    Table,
    Text,
    Tiles,
    Verdicts,
    shortened,
)
from audiencekit.display.charts import INK, MUTED, Chart
from audiencekit.display.styles import printable
from audiencekit.progress import track
from audiencekit.render.layout import in_parts, key_lines
from audiencekit.render.slides import theme
from audiencekit.render.slides.charts import add_chart
from audiencekit.render.slides.ink import CARE, HEADING, ON_ACCENT, WASH, Box, Words, fill, paint, write
from audiencekit.render.slides.tables import parts

MOST_ROWS = 200  # of a table
MOST_CAUTIONS = 12


def write_slides(report: Report, path: Path) -> None:
    deck = _Deck(report)
    story = [Section("Summary", report.summary), *(each for each in report.sections if not each.technical)]
    behind = [(section.title, deck.section(section)) for section in track(story, "Making slides", len(story))]
    for title, tables in behind:
        if tables:
            deck.tables(f"{title}: the figures", "Appendix", tables)
    deck.closing()
    deck.file.save(str(path))


def _prose(blocks: Iterable[Block], size: float = 14) -> Iterator[Words]:
    for block in blocks:
        match block:
            case Text(text):
                yield Words(text, size, CARE if isinstance(block, Caution) else INK)
            case Facts(items):
                yield from (
                    Words(text, size, term=term and f"{term}{':' * (term[-1] != '?')} ") for term, text in items
                )
            case Verdicts(items):
                yield from (Words(text, size, term=f"{subject} ({grade}). ") for subject, grade, text in items)
            case Table() | Chart() | Tiles():
                continue
            case _:
                raise TypeError(f"A slide cannot show a {type(block).__name__}.")


class _Deck:
    def __init__(self, report: Report) -> None:
        self.report, template = report, report.look.files.get("template")
        self.is_plain = template is None
        self.file = theme.plain(report.look) if template is None else theme.from_template(template)
        cover, self.layout = theme.layouts(self.file)
        self.width, self.height = self.file.slide_width.inches, self.file.slide_height.inches
        about = self.file.core_properties
        about.title, about.subject = printable(report.title)[:255], printable(report.subject)[:255]
        about.author = about.last_modified_by = about.comments = about.keywords = ""
        about.created = about.modified = dt.datetime.now(dt.UTC)
        self._cover(self.file.slides.add_slide(cover))

    def _cover(self, slide: Any) -> None:
        report, holders = self.report, theme.kinds(slide)
        lines = [printable(text) for text in (report.prepared_for, report.subject) if text]
        self._title(slide, report.title, 40)
        if under := holders.get(PP_PLACEHOLDER.SUBTITLE) or holders.get(PP_PLACEHOLDER.BODY):
            under.text = "\n".join(lines)
        else:
            write(slide, Box(0.6, self.height - 1.5, self.width - 1.2, 0.9), [Words(line, 16) for line in lines])
        self._without_empty(slide)
        for shape in slide.placeholders:
            for run in (run for paragraph in shape.text_frame.paragraphs for run in paragraph.runs):
                if self.is_plain:
                    paint(run.font.color, ON_ACCENT)
                if shape.placeholder_format.type not in theme.TITLES:
                    run.font.size = Pt(20 if self.is_plain else 16)
        if logo := report.look.picture:
            width, height = logo.within(2.6, 0.8)
            if self.is_plain:  # a logo is drawn for white paper
                fill(write(slide, Box(0.9, 0.7, width + 0.4, height + 0.3), []).fill, "#FFFFFF")
            slide.shapes.add_picture(io.BytesIO(logo.content), *Box(1.1, 0.85, width, height).placed)

    def _title(self, slide: Any, text: str, largest: int) -> Box:
        """In the largest type that fits. PowerPoint would shrink it only once it was edited."""
        shape = next(shape for kind, shape in theme.kinds(slide).items() if kind in theme.TITLES)
        box = Box(shape.left.inches, shape.top.inches, shape.width.inches, shape.height.inches)
        sizes = range(largest, 9, -1)
        size = next((n for n in sizes if Words(text, n, bold=True).height(box.width - 0.2) <= box.height - 0.05), 10)
        shape.text = printable(text)
        if not self.is_plain or size != theme.TITLE_POINTS:
            shape.text_frame.paragraphs[0].runs[0].font.size = Pt(size)
        return box

    def _without_empty(self, slide: Any) -> None:
        for shape in [shape for shape in slide.placeholders if not (shape.has_text_frame and shape.text_frame.text)]:
            shape.element.getparent().remove(shape.element)

    def slide(self, title: str, part: str, notes: Iterable[Words] = ()) -> tuple[Any, Box]:
        """A new slide, and the room between its title and its footer."""
        slide, holders = self.file.slides.add_slide(self.layout), theme.kinds(self.layout)
        heading = self._title(slide, title, theme.TITLE_POINTS)
        self._without_empty(slide)
        for kind in (kind for kind in (PP_PLACEHOLDER.FOOTER, PP_PLACEHOLDER.SLIDE_NUMBER) if kind in holders):
            slide.shapes.element.append(copied := copy.deepcopy(holders[kind].element))
            copied.xpath(".//p:cNvPr")[0].set("id", str(max(shape.shape_id for shape in slide.shapes) + 1))
        if (footer := theme.kinds(slide).get(PP_PLACEHOLDER.FOOTER)) is not None and not footer.text:
            words = (
                (self.report.look.client, self.report.subject, part) if self.is_plain else (self.report.look.client,)
            )
            footer.text = shorten(printable(" · ".join(filter(None, words))), 100, placeholder="…")
            # LibreOffice sets a footer in its own font unless the slide repeats its place.
            footer.left, footer.top, footer.width, footer.height = footer.left, footer.top, footer.width, footer.height
        if self.is_plain and (logo := self.report.look.picture):
            width, height = logo.within(1.4, 0.34)
            slide.shapes.add_picture(io.BytesIO(logo.content), *Box(12.05 - width, 6.96, width, height).placed)
        if (text := "\n".join(printable(each.term + each.text) for each in notes)) and (
            frame := slide.notes_slide.notes_text_frame
        ) is not None:
            frame.text = text
        left = min(heading.left, self.width - heading.left - heading.width, 0.08 * self.width)
        top = min(heading.top + heading.height + 0.1, 0.35 * self.height)
        fixed = (s.top.inches for holder in (self.layout, self.layout.slide_master) for s in holder.shapes if s.top)
        bottom = min([0.93 * self.height, *(each for each in fixed if each > 0.8 * self.height)]) - 0.1
        left = max(left, 0.4)
        return slide, Box(left, top, self.width - 2 * left, bottom - top)

    def section(self, section: Section) -> list[Table]:
        """Its slides. It returns the tables that its charts stand for."""
        blocks = section.blocks
        findings = [block for block in blocks if isinstance(block, Finding)]
        title = findings[0].text.removesuffix(".") if findings else section.title
        if section.anchor and not title.startswith(f"{section.title}'s "):
            title = f"{section.title}: {title}"
        charts = [block for block in blocks if isinstance(block, Chart)]
        tables = [block for block in blocks if isinstance(block, Table) and not block.folded and block.written()]
        tiles = [block for block in blocks if isinstance(block, Tiles)]
        said = [block for block in blocks if isinstance(block, Text) and block not in findings[:1]]
        notes = list(_prose(blocks))
        if not (charts or tables or tiles):
            if findings or any(isinstance(block, Facts | Verdicts) for block in blocks):
                self.words(title, section.title, notes[bool(findings) :])
            return []
        slide, box = self.slide(title, section.title, notes)
        box = self._lead(slide, box, said, tiles)
        if not charts:
            self.tables(title, section.title, tables, (slide, box))
            return []
        abreast = 2 if len(charts) > 1 or max(cell_len(str(each)) for each in [0, *charts[0].places]) < 25 else 1

        def cut(box: Box) -> list[Chart]:
            letters = int(box.width / abreast / 0.075)
            room = box.height - 1.1 - 0.22 * max(key_lines(chart, letters) for chart in charts)
            return in_parts(charts, max(int(room / 0.18), 3), letters * 3 // 5)

        if tiles and len(cut(box)) > len(charts):
            self.tables(title, section.title, tables[:1], (slide, box))
            (slide, box), tables = self.slide(f"{title} (continued)", section.title), tables[1:]
        pieces = cut(box)
        for start in range(0, len(pieces), abreast):
            if start:
                slide, box = self.slide(f"{title} (continued)", section.title)
            for chart, place in zip(pair := pieces[start : start + abreast], _places(box, pair), strict=True):
                add_chart(slide, place, chart)
        return tables

    def _lead(self, slide: Any, box: Box, said: Sequence[Text], tiles: Sequence[Tiles]) -> Box:
        """Every caution, as much else as leaves room for the figures, and the tiles. The notes have the rest."""
        shown = [Words(each.text, 12, CARE) for each in said if isinstance(each, Caution)][:3]
        for words in (Words(each.text, 13, MUTED) for each in said if not isinstance(each, Caution)):
            if sum(each.height(box.width) for each in (*shown, words)) <= 0.24 * box.height:
                shown.insert(sum(each.colour == MUTED for each in shown), words)
        if height := sum(words.height(box.width) for words in shown):
            write(slide, box._replace(height=height), shown)
            box = box.below(height + 0.1)
        for items in (block.items for block in tiles):
            places = box.across(len(items), 0.15)
            texts = [[Words(a, 12, MUTED), Words(b, 22, HEADING, bold=True), Words(c, 11, MUTED)] for a, b, c in items]
            height = max(sum(words.height(places[0].width - 0.3) for words in tile) for tile in texts) + 0.12
            for tile, place in zip(texts, places, strict=True):
                fill(write(slide, place._replace(height=height), tile, 0.15).fill, WASH)
            box = box.below(height + 0.15)
        return box

    def tables(self, title: str, part: str, tables: Sequence[Table], begun: tuple[Any, Box] | None = None) -> None:
        """One below another, while each fits whole."""
        slide, box = begun or self.slide(title, part)
        for number, whole in enumerate(tables):
            table, *rest = shortened([whole], MOST_ROWS)
            assert isinstance(table, Table)
            caption = Words(" ".join([table.caption, *(words.text for words in _prose(rest))]).strip(), 12, MUTED)
            room = caption.height(box.width) if caption.text else 0
            pieces = list(parts(table, box.below(room)))
            # A finding is about the first table, and may be untrue of another.
            more = f"{part}: more figures" if begun and number else f"{title} (continued)"
            if (number and len(pieces) > 1) or pieces[0].height > box.height - room:
                slide, box = self.slide(more, part)
                pieces = list(parts(table, box.below(room)))
            for piece in pieces:
                if piece is not pieces[0] and room + piece.height > box.height:
                    slide, box = self.slide(more, part)
                if room:
                    write(slide, box._replace(height=room), [caption])
                piece.draw(slide, box.below(room))
                box = box.below(room + piece.height + 0.25)

    def words(self, title: str, part: str, paragraphs: Sequence[Words], notes: Iterable[Words] = ()) -> None:
        (slide, box), left = self.slide(title, part, notes), list(paragraphs)
        while left:
            shown = [left.pop(0)]
            while left and sum(words.height(box.width) for words in (*shown, left[0])) <= box.height:
                shown.append(left.pop(0))
            write(slide, box, shown)
            if left:
                slide, box = self.slide(f"{title} (continued)", part)

    def closing(self) -> None:
        report = self.report
        warnings = [Words(warning, 12, CARE) for warning in report.warnings[:MOST_CAUTIONS]]
        if (rest := len(report.warnings) - MOST_CAUTIONS) > 0:
            warnings.append(Words(f"{rest:,} more warnings are in this slide's notes.", 12, CARE))
        technical = [*(each for each in report.sections if each.technical), *report.record]
        notes = [
            line for each in technical if (said := list(_prose(each.blocks))) for line in (Words(each.title, 0), *said)
        ]
        method = _prose(report.method, 13)
        self.words("How the figures were made", "Appendix", [*method, *warnings], notes)


def _places(box: Box, charts: Sequence[Chart]) -> list[Box]:
    """Side by side, each with room in proportion to its width on a page."""
    first = (box.width - 0.3) * charts[0].width / sum(chart.width for chart in charts)
    if len(charts) == 1:
        return [box]
    return [box._replace(width=first), box._replace(left=box.left + first + 0.3, width=box.width - first - 0.3)]
