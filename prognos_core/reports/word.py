"""A report as a Word file, with real styles, headings and tables. Text goes in only as text."""

import io
from collections.abc import Callable
from datetime import UTC, datetime
from typing import Any

import docx
import plotly.graph_objects as go
from docx.enum.style import WD_STYLE_TYPE
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from docx.shared import Mm, Pt, RGBColor

from prognos_core.analyses.result import Result
from prognos_core.data.errors import PrognosError
from prognos_core.figures.saving.files import figure_sheet
from prognos_core.reports import blocks
from prognos_core.reports.blocks import printable, typeset
from prognos_core.reports.finished.table import TYPE_SIZE, Table
from prognos_core.reports.html import is_sheet
from prognos_core.reports.paper.outline import result_outline
from prognos_core.reports.paper.sheet import sheet_document
from prognos_core.reports.privacy import abridged
from prognos_core.reports.templating import templates

DOTS_PER_INCH = 300
_TEXT_WIDTH, _TALLEST = 170, 205  # millimetres
_INK, _GREY, _BLUE = "1C2430", "55606E", "004F7C"
# Size, space before and after, bold, colour.
_STYLES = {
    "Normal": (10, 0, 6, False, _INK),
    "Title": (20, 0, 6, True, _INK),
    "Heading 1": (14, 16, 6, True, _BLUE),
    "Heading 2": (11, 12, 3, True, _BLUE),
    "Caption": (9, 12, 4, True, _INK),
    "Figure Caption": (9, 2, 2, True, _INK),
    "List Bullet": (9, 0, 3, False, _INK),
    "Answer": (10, 0, 3, True, _INK),
    "Caution": (9, 2, 3, False, _INK),
    "Note": (8, 3, 5, False, _GREY),
    "Command": (7.5, 0, 6, False, _INK),
    "Table Text": (TYPE_SIZE, 1.5, 1.5, False, _INK),
    "Figure": (10, 12, 0, False, _INK),
}
# A figure as PNG, with its width and height in millimetres.
type Drawn = tuple[bytes, tuple[float, float]]
type Kept = Callable[[go.Figure], Drawn | None]


def _drawn(figure: go.Figure) -> Drawn:
    sheet = figure_sheet(figure)
    return sheet.file("png", DOTS_PER_INCH), sheet.millimetres


def _styled() -> Any:
    file = docx.Document()
    for name, (size, before, after, bold, colour) in _STYLES.items():
        if name not in file.styles:
            file.styles.add_style(name, WD_STYLE_TYPE.PARAGRAPH).base_style = file.styles["Normal"]
        style = file.styles[name]
        # The template's own fonts are those of a theme, which would win over a name.
        for element in style.element.xpath(".//w:rFonts | .//w:pBdr | .//w:color | .//w:contextualSpacing"):
            element.getparent().remove(element)
        font, spacing = style.font, style.paragraph_format
        font.name, font.size, font.bold = "Courier New" if name == "Command" else "Arial", Pt(size), bold
        font.color.rgb = RGBColor.from_string(colour)
        spacing.space_before, spacing.space_after = Pt(before), Pt(after)
        spacing.line_spacing = 1.12 if name == "Normal" else 1
        spacing.keep_with_next = name in ("Caption", "Figure", "Answer") or name.startswith("Heading")
    file.styles["Figure"].paragraph_format.alignment = WD_ALIGN_PARAGRAPH.CENTER
    page = file.sections[0]
    page.page_width, page.page_height = Mm(210), Mm(297)
    page.left_margin = page.right_margin = page.top_margin = page.bottom_margin = Mm(20)
    footer = page.footer.paragraphs[0]
    footer.style, footer.alignment = file.styles["Note"], WD_ALIGN_PARAGRAPH.CENTER
    number = f'<w:fldSimple {nsdecls("w")} w:instr="PAGE"><w:r><w:t>1</w:t></w:r></w:fldSimple>'
    footer.paragraph_format.element.append(parse_xml(number))
    return file


class _Writer:
    def __init__(self, kept: Kept) -> None:
        self.file, self._kept = _styled(), kept

    def say(self, text: str, style: str = "Normal", lead: str = "") -> Any:
        self.last = paragraph = self.file.add_paragraph(style=style)
        if lead:
            paragraph.add_run(f"{typeset(lead)} ").bold = True
        paragraph.add_run(typeset(text))
        return paragraph

    def _table(self, caption: str, table: Table) -> None:
        parts = list(table.parts())
        for at, part in enumerate(parts):
            self.say(f"{caption}, continued" if at else caption, "Caption")
            noted = bool(table.notes) and at == len(parts) - 1
            xml = templates.get_template("table.xml").render(table=part, namespace=nsdecls("w"), noted=noted)
            self.file.element.body.sectPr.addprevious(parse_xml(xml))
        self.say("\n".join(table.notes), "Note").paragraph_format.keep_together = True

    def _picture(self, caption: str, picture: blocks.Picture) -> None:
        try:
            content, (width, height) = self._kept(figure := picture.draw()) or _drawn(figure)
        except PrognosError as error:
            self.say(f"This figure could not be drawn. {error}", "Figure")
        else:
            shrink = min(1, _TEXT_WIDTH / width, _TALLEST / height)
            shape = self.say("", "Figure").add_run().add_picture(io.BytesIO(content), Mm(width * shrink))
            shape._inline.docPr.set("descr", printable(picture.title))
        self.say(caption, "Figure Caption").paragraph_format.keep_with_next = bool(picture.reading)
        if picture.reading:
            self.say(picture.reading, "Note").paragraph_format.keep_together = True

    def add(self, block: blocks.Block) -> None:
        match block:
            case blocks.Heading(text, level, new_page):
                self.say(text, f"Heading {level}").paragraph_format.page_break_before = new_page
            case blocks.Paragraph(text, lead, small):
                self.say(text, "Note" if small else "Normal", lead)
            case blocks.Command(text):
                self.last.paragraph_format.keep_with_next = True
                self.file.add_paragraph(printable(abridged(text)), "Command")
            case blocks.Items(texts):
                for text in texts:
                    self.say(text, "List Bullet")
            case blocks.Finding(verdict):
                self.say(verdict.answer, "Answer")
                for key in verdict.keys:
                    self.say(key.text, "List Bullet")
                for caution in verdict.cautions:
                    self.say(caution, "Caution", "Caution:")
            case blocks.Numbered(content=Table() as table):
                self._table(block.caption, table)
            case blocks.Numbered(content=blocks.Picture() as picture):
                self._picture(block.caption, picture)


def word_bytes(document: blocks.Document, kept: Kept = lambda _: None) -> bytes:
    """`kept` gives a figure that is drawn already."""
    writer = _Writer(kept)
    writer.say(document.title, "Title")
    for block in document.blocks:
        writer.add(block)
    about = writer.file.core_properties
    about.title, about.author, about.comments = printable(document.title)[:255], "Prognos", ""
    about.created = about.modified = datetime.now(UTC)
    writer.file.save(content := io.BytesIO())
    return content.getvalue()


def result_word(result: Result) -> bytes:
    """A report without ids; but one patient's sheet is for that patient, and has their name."""
    return word_bytes(sheet_document(result) if is_sheet(result) else result_outline(result).document())
