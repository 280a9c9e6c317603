"""From figures and a style to a file. Matplotlib is imported only when one is made."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import plotly.graph_objects as go

from prognos_core.data.errors import PrognosError
from prognos_core.figures.saving.style import FigureStyle, checked_formats
from prognos_core.figures.theme import plain

if TYPE_CHECKING:
    from prognos_core.figures.saving.sheet import Sheet

MOST_PANELS = 12
type Panel = go.Figure | tuple[go.Figure, FigureStyle]


def figure_sheet(figure: go.Figure | Sequence[Panel], style: FigureStyle | None = None) -> Sheet:
    """Laid out once, for any number of formats. It knows its `millimetres` and its `type_size`."""
    from prognos_core.figures.saving.chart import Chart
    from prognos_core.figures.saving.sheet import lay_out, own_settings
    from prognos_core.figures.saving.slides import one_slide

    style = style or FigureStyle()
    with own_settings():
        if isinstance(figure, go.Figure):
            if style.size == "slide":
                return one_slide(figure, style)
            return lay_out([Chart(figure, style)], style.size, 1, "")
        if not 1 <= len(figure) <= MOST_PANELS:
            raise PrognosError(f"A figure has 1 to {MOST_PANELS} panels, not {len(figure)}.")
        panels = [panel if isinstance(panel, tuple) else (panel, replace(style, title="")) for panel in figure]
        charts = [Chart(each, replace(own, greyscale=own.greyscale or style.greyscale)) for each, own in panels]
        return lay_out(charts, style.size, style.columns, plain(style.title))


def figure_slides(figure: go.Figure) -> list[Sheet]:
    """One slide, or several if its rows would otherwise need small type."""
    from prognos_core.figures.saving.sheet import own_settings
    from prognos_core.figures.saving.slides import slides

    with own_settings():
        return slides(figure)


def figure_bytes(figure: go.Figure | Sequence[Panel], file_format: str, style: FigureStyle | None = None) -> bytes:
    """A PDF, SVG or PNG file of a figure, or of a list of them as lettered panels, each perhaps with its own style."""
    (file_format,) = checked_formats([file_format])
    return figure_sheet(figure, style).file(file_format)


def save_figure(figure: go.Figure | Sequence[Panel], path: Path | str, **style: Any) -> None:
    """Write a figure, or a list of them as lettered panels, as PDF, SVG or PNG by the ending of `path`.

    The keywords are those of `FigureStyle`. A panel with a style of its own is a pair: (figure, FigureStyle(...)).
    """
    content = figure_bytes(figure, Path(path).suffix.removeprefix("."), FigureStyle(**style))
    try:
        Path(path).write_bytes(content)
    except OSError as error:
        raise PrognosError(f"{path} cannot be written: {error.strerror}.") from None
