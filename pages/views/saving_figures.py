"""The Save menu of a figure: a file for a paper or a slide, with a preview of that very file."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from string import ascii_uppercase
from typing import TYPE_CHECKING, Any

import plotly.graph_objects as go
import streamlit as st

from pages.state.figure_styles import COLOUR, collected_panels, read_style, typed_for
from pages.state.session import current_tab, remembered
from pages.views.text import guarded, md
from prognos_core.figures.saving.files import MOST_PANELS, figure_sheet
from prognos_core.figures.saving.restyling import figure_key
from prognos_core.figures.saving.style import AUTO, FORMATS, SIZES, FigureStyle
from prognos_core.figures.survival.kaplan_meier import has_time_axis
from prognos_core.reports.tables import safe_name

if TYPE_CHECKING:
    from prognos_core.figures.saving.sheet import Sheet

_SIZES = {AUTO: "To suit the figure"} | {name: paper.title for name, paper in SIZES.items()}
_PREVIEW_DOTS, _SMALL_TYPE, _MOST_COLOURS = 900, 6, 8


def _kept(name: str, empty: Any) -> Any:
    """For as long as the page is open."""
    return st.session_state.setdefault(f"{current_tab().generation}/saving/{name}", empty)


def _ask_style(figure: go.Figure, place: str, title: str) -> FigureStyle:
    from prognos_core.figures.saving.chart import Chart, has_numbers

    chart, typed = Chart(figure, FigureStyle()), typed_for(key := figure_key(figure, title))
    ask = partial(remembered, values=typed, scope=f"{place}/{key}")
    with st.expander("Title, axes and colours"):
        ask(st.text_input, "Title", "title", title)
        for letter, side in (("x", "Bottom"), ("y", "Left")):
            if not (scale := chart.scales[letter]).visible:
                continue
            with st.container(horizontal=True):
                ask(st.text_input, f"{side} axis label", f"{letter}_title", "")
                if letter == "x" and has_time_axis(figure):
                    ask(st.text_input, "Time range", "time_range", "", placeholder="0, 60", width=110)
                    about = "The step between ticks, or a list of times. The numbers at risk follow."
                    ask(st.text_input, "Ticks", "time_ticks", "", placeholder="12", help=about, width=110)
                elif has_numbers(scale):
                    about = "Two numbers, such as 0.5, 1. For percentages, 1 is 100%."
                    ask(st.text_input, f"{side} range", f"{letter}_range", "", help=about, width=110)
        with st.container(horizontal=True):
            for name, own in list(chart.series.items())[:_MOST_COLOURS]:
                ask(st.color_picker, md(name), f"{COLOUR}{name}", own)
        if not title:
            st.caption("These also apply on the page, in reports and in the zips.")
    return read_style(typed)


def _offer(sheet: Sheet, name: str, buttons: Any, preview: Any) -> None:
    with buttons:
        for file_format in FORMATS:
            file, content = safe_name(f"{name}.{file_format}"), partial(sheet.file, file_format)
            key = f"save/{file}"
            st.download_button(
                file_format.upper(), content, file, on_click="ignore", icon=":material/download:", key=key
            )
    width, height = sheet.millimetres
    sizes = " to ".join(dict.fromkeys(f"{size:.1f}" for size in sheet.type_range()))
    preview.caption(f"{width:.0f} × {height:.0f} mm, in type of {sizes} pt.")
    if sheet.clashes or sheet.type_size < _SMALL_TYPE:
        preview.warning("This is crowded at this size. Choose a wider one.")
    preview.image(sheet.file("png", round(_PREVIEW_DOTS * 25.4 / width)), width=min(round(4.6 * width), 560))


def _menu(figure: go.Figure, name: str, title: str, preview: Any) -> None:
    panels = collected_panels()
    ask = partial(remembered, scope=name)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        size = ask(st.selectbox, "Size", "saving/size", AUTO, options=list(_SIZES), format_func=_SIZES.get)
        grey = ask(st.toggle, "Greyscale", "saving/greyscale", False)
    buttons, paper = st.container(horizontal=True), {"size": size, "greyscale": grey}
    if panels:
        views = {False: "This figure", True: "Panels " + ", ".join(ascii_uppercase[: len(panels)])}
        choice: dict[str, Any] = {"options": list(views), "format_func": views.get, "label_visibility": "collapsed"}
        own = {"values": _kept("view", {}), "scope": name}
        if remembered(st.segmented_control, "Save", "panels", False, required=True, **own, **choice):
            with st.container(horizontal=True, vertical_alignment="bottom"):
                columns = ask(st.number_input, "Side by side", "saving/columns", 2, min_value=1, max_value=4)
                st.button("Remove the last", f"save/{name}/last", on_click=panels.__delitem__, args=(-1,))
                st.button("Remove all", f"save/{name}/all", on_click=panels.clear)
            _offer(figure_sheet(panels, FigureStyle(columns=columns, **paper)), f"{name}_panels", buttons, preview)
            return
    style = _ask_style(figure, name, title)
    _offer(figure_sheet(figure, replace(style, **paper)), name, buttons, preview)
    if len(panels) < MOST_PANELS:
        about = "Collect figures from any page, and save them as one with lettered panels."
        label = f"Add as panel {ascii_uppercase[len(panels)]}"
        buttons.button(
            label, f"save/{name}/add", on_click=panels.append, args=((figure, style),), help=about, type="tertiary"
        )


def save_menu(
    row: Any,
    name: str,
    figures: Mapping[str, Callable[[], go.Figure]],
    label: str = "Save figure",
    titled: bool = False,
) -> None:
    """A button in `row`, which opens the menu here. It is for one figure, or a choice of several by their titles.

    `titled` is for figures that would be misread without their titles.
    """
    # Not a popover: the click that commits typed text before a download would close one.
    opened: set[str] = _kept("open", set())
    icon = ":material/close:" if name in opened else ":material/download:"
    row.button(
        label, f"save/{name}", on_click=partial(opened.symmetric_difference_update, {name}), icon=icon, type="tertiary"
    )
    # A container even if it is empty, so that what follows keeps its place.
    with st.container(border=name in opened, key=f"save-menu/{name}" if name in opened else None), guarded():
        if name in opened:
            title = next(iter(figures))
            controls, preview = st.columns(2, gap="medium")
            with controls:
                if len(figures) > 1:
                    title = st.selectbox("Figure", list(figures), key=f"save/{name}/figure")
                    name = f"{name}_{title}"
                _menu(figures[title](), name, title if titled else "", preview)
