"""A presentation with no slides: the agency's template, or a plain one in its colour."""

import io
import re
import zipfile
from pathlib import Path
from typing import Any

from pptx import Presentation
from pptx.enum.dml import MSO_THEME_COLOR
from pptx.enum.shapes import PP_PLACEHOLDER
from pptx.exc import PythonPptxError
from pptx.opc.constants import RELATIONSHIP_TYPE
from pptx.util import Inches

from audiencekit.display.charts import INK
from audiencekit.display.look import Look
from audiencekit.errors import InputError

TITLES = (PP_PLACEHOLDER.TITLE, PP_PLACEHOLDER.CENTER_TITLE)
FOOTERS = (PP_PLACEHOLDER.DATE, PP_PLACEHOLDER.FOOTER, PP_PLACEHOLDER.SLIDE_NUMBER)
TITLE_POINTS = 22


def kinds(layout: Any) -> dict[Any, Any]:
    return {shape.placeholder_format.type: shape for shape in layout.placeholders}


def layouts(deck: Any) -> tuple[Any, Any]:
    """For the cover and for the rest. A template may name them anything, so they go by their placeholders."""
    every = (layout for master in deck.slide_masters for layout in master.slide_layouts)
    titled = [each for each in every if any(kind in TITLES and shape.width for kind, shape in kinds(each).items())]
    if not titled:
        raise InputError("The template has no layout with a title. Add one in PowerPoint's Slide Master view.")

    def unsuited(layout: Any) -> tuple[bool, int]:
        title = next(shape for kind, shape in kinds(layout).items() if kind in TITLES)
        is_a_heading = title.top + title.height < 0.33 * deck.slide_height and title.width > 0.5 * deck.slide_width
        return not is_a_heading, sum(shape.placeholder_format.type not in FOOTERS for shape in layout.placeholders)

    cover = next((layout for layout in titled if PP_PLACEHOLDER.CENTER_TITLE in kinds(layout)), titled[0])
    return cover, min(titled, key=unsuited)


def from_template(path: Path) -> Any:
    try:
        with zipfile.ZipFile(path) as given, zipfile.ZipFile(packed := io.BytesIO(), "w") as copy:
            for name in given.namelist():
                part = given.read(name)
                # A .potx differs from a .pptx in this word alone, for which python-pptx refuses it.
                is_index = name == "[Content_Types].xml"
                copy.writestr(name, part.replace(b".template.main", b".presentation.main") if is_index else part)
        deck: Any = Presentation(packed)
    except (zipfile.BadZipFile, PythonPptxError, KeyError, ValueError, SyntaxError, OSError):
        raise InputError(f"The template {path} cannot be read. Save it from PowerPoint as .pptx or .potx.") from None
    # Its slides may be another client's. Sections and custom shows would still point to them.
    for slide in deck.element.xpath("p:sldIdLst/p:sldId"):
        deck.part.rels.pop(slide.rId)
    for mention in deck.element.xpath("p:sldIdLst/* | p:custShowLst | p:extLst/*[*[local-name()='sectionLst']]"):
        mention.getparent().remove(mention)
    _without_leftovers(deck)
    return deck


def _without_leftovers(deck: Any) -> None:
    """The optional parts that picture, name or link to the slides that a file had."""
    left = (RELATIONSHIP_TYPE.THUMBNAIL, RELATIONSHIP_TYPE.EXTENDED_PROPERTIES, RELATIONSHIP_TYPE.VIEW_PROPS)
    for links in (deck.part.package._rels, deck.part.rels):
        for key in [key for key, link in links.items() if link.reltype in left]:
            links.pop(key)


def plain(look: Look) -> Any:
    """python-pptx's own, made wide. The look goes in the master, so that slides added by hand have it too."""
    deck: Any = Presentation()
    deck.slide_width, deck.slide_height = Inches(40 / 3), Inches(7.5)
    del deck.element.sldSz.attrib["type"]
    _without_leftovers(deck)
    master = deck.slide_master
    for layout in [each for each in deck.slide_layouts if each.name not in ("Title Slide", "Title Only")]:
        deck.slide_layouts.remove(layout)
    theme = master.part.part_related_by(RELATIONSHIP_TYPE.THEME)
    xml = theme.blob.decode().replace('<a:latin typeface="Calibri"/>', '<a:latin typeface="Arial"/>')
    colours = {"dk1": INK, "dk2": look.heading, "lt2": look.on_accent, "accent1": look.accent}
    for name, colour in colours.items():
        xml = re.sub(f"(?<=<a:{name}>).*?(?=</a:{name}>)", f'<a:srgbClr val="{colour[1:]}"/>', xml, flags=re.DOTALL)
    theme.blob = re.sub("<a:effectLst>.*?</a:effectLst>", "<a:effectLst/>", xml, flags=re.DOTALL).encode()

    cover = deck.slide_layouts[0]
    for holder, kind, box in (
        (master, PP_PLACEHOLDER.TITLE, (0.6, 0.4, 12.13, 0.95)),
        (master, PP_PLACEHOLDER.BODY, (0.6, 1.5, 12.13, 5.3)),
        (master, PP_PLACEHOLDER.FOOTER, (0.6, 6.98, 8.6, 0.3)),
        (master, PP_PLACEHOLDER.DATE, (9.3, 6.98, 1.2, 0.3)),
        (master, PP_PLACEHOLDER.SLIDE_NUMBER, (12.13, 6.98, 0.6, 0.3)),
        (cover, PP_PLACEHOLDER.CENTER_TITLE, (0.9, 2.1, 11.5, 1.9)),
        (cover, PP_PLACEHOLDER.SUBTITLE, (0.9, 4.1, 11.5, 1.7)),
    ):
        shape = kinds(holder)[kind]
        shape.left, shape.top, shape.width, shape.height = map(Inches, box)
        shape.text_frame.margin_left = 0
    _set(master, "p:txStyles/p:titleStyle/a:lvl1pPr", algn="l")
    _set(master, "p:txStyles/p:titleStyle//a:defRPr", sz=f"{TITLE_POINTS}00", b="1")
    _set(master, "p:txStyles/p:titleStyle//a:schemeClr", val="tx2")
    _set(master, ".//p:sp//a:lvl1pPr/a:defRPr", sz="900")
    _set(master, ".//p:sp[.//p:ph[@type='ftr']]//a:lvl1pPr", algn="l")
    _set(cover, ".//p:sp[.//p:ph[@type='subTitle']]//a:lvl1pPr", algn="l")
    _set(cover, ".//p:sp[.//p:ph[@type='ctrTitle']]//a:bodyPr", anchor="b")
    cover.background.fill.solid()
    cover.background.fill.fore_color.theme_color = MSO_THEME_COLOR.ACCENT_1
    return deck


def _set(holder: Any, path: str, **attributes: str) -> None:
    for element in holder.element.xpath(path):
        element.attrib.update(attributes)
