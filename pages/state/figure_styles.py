"""What was typed under Save figure. It is part of the tab's state, so it outlasts a refresh and is saved."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import plotly.graph_objects as go

from pages.state.session import current_tab
from prognos_core.data.errors import PrognosError
from prognos_core.figures.saving.restyling import figure_key, styled
from prognos_core.figures.saving.style import FigureStyle, read_numbers

COLOUR = "colour/"
_STYLES, _PANELS = "saving/styles", "saving/panels"


@dataclass
class _Panels:
    """No project can hold this class, so no figure of patients is stored apart from its cohort."""

    collected: list[tuple[go.Figure, FigureStyle]] = field(default_factory=list)


def collected_panels() -> list[tuple[go.Figure, FigureStyle]]:
    return current_tab().state.setdefault(_PANELS, _Panels()).collected


def typed_for(key: str) -> dict[str, Any]:
    """The values of one figure's fields, by its `figure_key`."""
    return current_tab().state.setdefault(_STYLES, {}).setdefault(key, {})


def read_style(typed: Mapping[str, Any]) -> FigureStyle:
    ends = {name: read_numbers(typed.get(name, "")) or None for name in ("time_range", "x_range", "y_range")}
    ticks = read_numbers(typed.get("time_ticks", ""))
    return FigureStyle(
        title=typed.get("title", ""),
        x_title=typed.get("x_title") or None,
        y_title=typed.get("y_title") or None,
        time_range=ends["time_range"],
        time_ticks=ticks[0] if len(ticks) == 1 else ticks or None,
        x_range=ends["x_range"],
        y_range=ends["y_range"],
        colours={name.removeprefix(COLOUR): value for name, value in typed.items() if name.startswith(COLOUR)},
    )


def as_typed() -> Callable[[str, go.Figure], go.Figure]:
    """Gives any figure its style as it is now. A download may call this outside the script run."""
    styles = {key: dict(typed) for key, typed in current_tab().state.get(_STYLES, {}).items()}

    def restyle(_name: str, figure: go.Figure) -> go.Figure:
        if not styles or not (typed := styles.get(figure_key(figure))):
            return figure
        try:
            return styled(figure, read_style(typed))
        except PrognosError:
            return figure  # Its menu says what is wrong.

    return restyle
