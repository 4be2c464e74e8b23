"""Text and colour on a slide. Greys are shades of the theme's own colours, so that they suit any template."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from pptx.dml.color import RGBColor
from pptx.enum.dml import MSO_THEME_COLOR
from pptx.enum.text import MSO_AUTO_SIZE
from pptx.util import Inches, Pt

from audiencekit.display.charts import INK, MUTED, RULE
from audiencekit.display.styles import printable
from audiencekit.render.layout import lines_in

WASH, ACCENT, HEADING, ON_ACCENT, CARE = "wash", "accent", "heading", "on accent", "#B36B00"
LETTER, LINE = 0.54 / 72, 1.2 / 72  # inches to a point of the font's size
_THEMED = {
    INK: (MSO_THEME_COLOR.TEXT_1, 0),
    MUTED: (MSO_THEME_COLOR.TEXT_1, 0.3),
    RULE: (MSO_THEME_COLOR.BACKGROUND_1, -0.15),
    WASH: (MSO_THEME_COLOR.BACKGROUND_1, -0.04),
    ACCENT: (MSO_THEME_COLOR.ACCENT_1, 0),
    HEADING: (MSO_THEME_COLOR.TEXT_2, 0),
    ON_ACCENT: (MSO_THEME_COLOR.BACKGROUND_2, 0),
}


class Box(NamedTuple):
    """In inches."""

    left: float
    top: float
    width: float
    height: float

    @property
    def placed(self) -> list[int]:
        return [Inches(each) for each in self]

    def below(self, height: float) -> "Box":
        return self._replace(top=self.top + height, height=self.height - height)

    def across(self, count: int, gap: float) -> list["Box"]:
        width = (self.width - gap * (count - 1)) / count
        return [self._replace(left=self.left + place * (width + gap), width=width) for place in range(count)]


class Words(NamedTuple):
    text: str
    size: float
    colour: str = INK
    bold: bool = False
    term: str = ""  # in bold, before the text

    def height(self, width: float) -> float:
        letter = self.size * LETTER * (1 if self.bold else 0.92)
        return lines_in(printable(self.term + self.text), width / letter) * self.size * LINE + 0.05

    def add_to(self, paragraph: Any) -> None:
        if self.term:
            self._replace(text=self.term, bold=True, term="").add_to(paragraph)
        run = paragraph.add_run()
        run.text = printable(self.text)
        self.style(run.font)

    def style(self, font: Any) -> None:
        font.size, font.bold = Pt(self.size), self.bold
        paint(font.color, self.colour)


def paint(target: Any, colour: str) -> None:
    if colour in _THEMED:
        target.theme_color, target.brightness = _THEMED[colour]
    else:
        target.rgb = RGBColor.from_string(colour[1:])  # type: ignore[no-untyped-call]


def fill(target: Any, colour: str) -> None:
    target.solid()
    paint(target.fore_color, colour)


def write(slide: Any, box: Box, paragraphs: Iterable[Words], margin: float = 0) -> Any:
    shape = slide.shapes.add_textbox(*box.placed)
    frame = shape.text_frame
    frame.word_wrap, frame.auto_size = True, MSO_AUTO_SIZE.NONE
    frame.margin_left = frame.margin_right = Inches(margin)
    frame.margin_top = frame.margin_bottom = Inches(margin / 2)
    for number, words in enumerate(paragraphs):
        paragraph = frame.add_paragraph() if number else frame.paragraphs[0]
        paragraph.space_after = Pt(3)
        words.add_to(paragraph)
    return shape
