"""Blocks as HTML, for a notebook and for the reports."""

import html

from audiencekit.display.blocks import Block, Caution, Facts, Finding, Table, Text, Tiles, Verdicts, Written
from audiencekit.display.styles import Style, printable
from audiencekit.render.layout import footnoted


def escaped(text: str) -> str:
    # A notebook would set whatever lies between two dollar signs as a formula, unless they are in different elements.
    return html.escape(printable(text)).replace("$", "<span>$</span>")


def as_html(block: Block) -> str:
    match block:
        case Finding(text):
            return f'<p class="finding"><strong>{escaped(text)}</strong></p>'
        case Caution(text):
            return f'<p class="caution">{escaped(text)}</p>'
        case Text(text):
            return f"<p>{escaped(text)}</p>"
        case Facts(items):
            return "<dl>{}</dl>".format("".join(f"<dt>{escaped(t)}</dt><dd>{escaped(d)}</dd>" for t, d in items))
        case Verdicts(items):
            rows = (f"<li>{_grade(g)} <p><b>{escaped(subject)}.</b> {escaped(t)}</p></li>" for subject, g, t in items)
            return f'<ul class="verdicts">{"".join(rows)}</ul>'
        case Tiles(items):
            tiles = ("<li><span>{}</span><b>{}</b><span>{}</span></li>".format(*map(escaped, tile)) for tile in items)
            return f'<ul class="tiles">{"".join(tiles)}</ul>'
        case Table():
            return _table(block)
    raise TypeError(f"HTML cannot show a {type(block).__name__}.")


def _grade(grade: str) -> str:
    return f'<span class="grade" data-grade="{html.escape(grade)}">{escaped(grade)}</span>' if grade else ""


def _table(table: Table) -> str:
    if not (columns := table.written()):
        return ""
    flagged = sum(sum(map(bool, each.values)) for each in columns if each.style is Style.FLAG)
    # In a wide table a flag would wrap, and make each of many rows several lines tall.
    columns, notes = footnoted(table) if flagged > 3 and len(columns) > 8 else (columns, {})
    head = "".join(f"<th{_kind(written)}>{escaped(written.column.heading)}</th>" for written in columns)
    contents = [_contents(written) for written in columns]
    for row, anchor in enumerate(table.links):
        if anchor:
            contents[0][row] = f'<a href="#{anchor}">{contents[0][row]}</a>'
    cells = [
        [f"<td{kind}>{cell}</td>" for cell in column]
        for kind, column in zip(map(_kind, columns), contents, strict=True)
    ]
    body = "".join(f"<tr>{''.join(row)}</tr>\n" for row in zip(*cells, strict=True))
    grid = f'<div class="table"><table><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table></div>'
    grid += "".join(as_html(Caution(note)) for note in notes)
    if table.folded:
        return f"<details><summary>{escaped(table.caption)}</summary>{grid}</details>"
    return f'<p class="caption">{escaped(table.caption)}</p>{grid}' if table.caption else grid


def _kind(written: Written) -> str:
    names = [written.style.name.lower()] if written.style.is_text or written.style is Style.DATE else []
    names += ["spare"] if written.column.spare else []
    return f' class="{" ".join(names)}"' if names else ""


def _contents(written: Written) -> list[str]:
    if written.style is Style.GRADE:
        return [_grade(grade) for grade in written.values]
    if not (room := max(map(len, written.intervals))):
        return [escaped(value) for value in written.values]
    # One width for every interval, even a missing one, keeps the figures in line. A notebook has no style sheet.
    small = f'<small style="display:inline-block;width:{room + 0.5}ch;text-align:left">'
    return [f"{escaped(value)} {small}{written.bracketed(row)}</small>" for row, value in enumerate(written.values)]
