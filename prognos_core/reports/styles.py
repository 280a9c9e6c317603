"""A result whose figures have the titles, axes and colours that the user gave them."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import plotly.graph_objects as go

from prognos_core.analyses.result import OnDemand, Result

# Gets a figure's name, and the figure.
type Restyle = Callable[[str, go.Figure], go.Figure]


def restyled(result: Result, restyle: Restyle) -> Result:
    """A copy. Each figure is still drawn only when it is wanted."""

    def draw(name: str) -> go.Figure:
        return restyle(name, result.figures[name])

    return replace(result, figures=OnDemand({name: partial(draw, name) for name in result.figures}))
