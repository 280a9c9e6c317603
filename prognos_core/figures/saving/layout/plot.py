"""One figure as it is laid out: its axes on the paper, and the place of every text and line.

The axes x and y are the plot. A further x axis is a column beside it, such as a forest plot's numbers, and a further
y axis a strip above or below it, such as the numbers at risk.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from prognos_core.figures.saving.chart import Chart, Spec
from prognos_core.figures.saving.legend import Legend
from prognos_core.figures.saving.marks import Axis
from prognos_core.figures.saving.words import Box, Label, boxes, overlaps

type Path = list[list[float]]


@dataclass(eq=False)
class Plot:
    """It is `cornered` if the curves leave no corner for the note that wants one."""

    chart: Chart
    width: float
    height: float
    axes: dict[str, Axis] = field(default_factory=dict)
    labels: list[Label] = field(default_factory=list)
    rules: list[Path] = field(default_factory=list)
    grid: list[Path] = field(default_factory=list)
    stripes: list[Box] = field(default_factory=list)
    arrows: list[tuple[Spec, Path]] = field(default_factory=list)
    legend: Legend = field(default_factory=Legend)
    legend_at: tuple[float, float] = (0.0, 0.0)
    cornered: bool = False

    def place(self, letter: str, reference: str, values: Sequence[float], in_units: bool = False) -> np.ndarray:
        if reference != "paper":
            axis = self.axes[reference if reference in self.axes else letter]
            return axis.at(np.array(values)) if in_units and not isinstance(values[0], str) else axis.place(values)
        axes = [self.axes[name] for name in self.chart.strips(letter)][:: 1 if letter == "x" else -1]
        shares = [share for axis in axes for share in axis.scale.domain]
        return np.interp(values, shares, [place for axis in axes for place in (axis.start, axis.end)])

    @property
    def clashes(self) -> int:
        """How many texts are cut off or run into another."""
        found = boxes(self.labels)
        outside = (found[:, :2] < 0).any(axis=1) | (found[:, 2:] > (self.width, self.height)).any(axis=1)
        if "least_width" in self.chart.meta:
            return int(outside.sum())
        return int(outside.sum()) + sum(overlaps(box, found[:at]) for at, box in enumerate(found))
