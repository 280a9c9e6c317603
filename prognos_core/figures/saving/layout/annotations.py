"""A figure's annotations and the texts of its points: the room that they need, and then their places."""

from collections.abc import Iterator
from dataclasses import replace

from prognos_core.figures.saving.chart import Chart, Spec, axis_of
from prognos_core.figures.saving.layout import notes
from prognos_core.figures.saving.layout.plot import Plot
from prognos_core.figures.saving.layout.spacing import Ticks, length_for
from prognos_core.figures.saving.words import Label
from prognos_core.figures.theme import CORNER, HINT

_ON_TOP = {"name": None, "xref": "paper", "x": 0, "yref": "paper", "y": 1, "yanchor": "bottom"}
_AT_LEFT = {"xref": "paper", "x": 0, "xanchor": "left"}


def row_headings(chart: Chart) -> list[Spec]:
    """An annotation at the left of a row heads the rows below it."""
    annotations = chart.layout.get("annotations", ()) if chart.scales["y"].named else ()
    return [note for note in annotations if _AT_LEFT.items() <= note.items() and note.get("yref", "y") == "y"]


class Annotations:
    """`lifted` puts the note that wants a corner above the plot. The `headings` stand among the rows' names."""

    def __init__(self, plot: Plot, lifted: bool) -> None:
        self._plot, self._chart = plot, plot.chart
        self._x, self._y = plot.chart.scales["x"], plot.chart.scales["y"]
        headings = row_headings(plot.chart)
        self.headings: Ticks = [(note["y"], notes.note_words(note)) for note in headings if self._y.holds(note["y"])]
        self._notes = [
            note | _ON_TOP if lifted and note.get("name") == CORNER else note
            for note in plot.chart.layout.get("annotations", ())
            if note.get("name") != HINT and note not in headings and notes.note_words(note)
        ]

    def _column_of(self, note: Spec) -> str | None:
        for name in self._chart.strips("x")[1:]:
            start, end = self._chart.scales[name].domain
            if note.get("xref") == name or (note.get("xref") == "paper" and start - 1e-6 <= note["x"] <= end):
                return name
        return None

    def column(self, name: str) -> tuple[float, float]:
        """Its width, and the height that its rows need."""
        traces = [trace for trace in self._chart.traces if axis_of(trace, "x") == name]
        texts = [
            (at, words.wrapped(0.36 * self._plot.width))
            for trace in traces
            for at, words in zip(self._y.units(trace["y"]), notes.point_words(trace), strict=False)
            if self._y.holds(at)
        ]
        heads = [
            notes.note_words(note).wrapped(0.3 * self._plot.width)
            for note in self._notes
            if self._column_of(note) == name
        ]
        start, end = self._chart.scales[name].domain
        drawn = (end - start) * 0.7 * self._plot.width if any(trace.get("mode") != "text" for trace in traces) else 0
        return max([drawn, *(words.width for words in [*heads, *(w for _, w in texts)])]), length_for(self._y, texts, 1)

    def _note_width(self, note: Spec) -> float:
        return self._plot.axes[self._column_of(note) or "x"].length + 0.5 - (12 if note.get("yref") == "y" else 0)

    def headroom(self, name: str) -> float:
        """For annotations that stand on the strip."""
        top = self._chart.scales[name].domain[1]
        standing = [note for note in self._notes if note.get("yref") == "paper" and note.get("yanchor") == "bottom"]
        heads = [note for note in standing if abs(note["y"] - top) < 1e-6]
        return max((notes.note_words(note).wrapped(self._note_width(note)).height + 3 for note in heads), default=0)

    def choices(self) -> Iterator[list[Label]]:
        """For each text, the places that it may take."""
        free = "least_width" not in self._chart.meta
        for trace in self._chart.traces:
            x, y = self._plot.axes[axis_of(trace, "x")], self._plot.axes[axis_of(trace, "y")]
            if trace["type"] == "heatmap":
                yield from notes.cell_labels(trace, x, y, self._chart.paint)
            elif x.scale is self._x:
                yield from notes.point_labels(trace, x, y, self._chart.paint, max(0.3 * x.length, 110), free)
            else:
                yield from notes.point_labels(trace, x, y, self._chart.paint, x.length + 0.5, False)
        for note in self._notes:
            x, y = (
                self._plot.place(letter, note.get(f"{letter}ref", letter), [note[letter]], True)[0] for letter in "xy"
            )
            frame, words = (
                self._plot.axes[self._column_of(note) or "x"],
                notes.note_words(note).wrapped(self._note_width(note)),
            )
            if note.get("xref", "x") == "x" and not frame.start - 1 <= x <= frame.end + 1:
                continue
            across, down = (notes.ANCHORS.get(note.get(f"{letter}anchor", ""), 0.5) for letter in "xy")
            label = Label(words, x + note.get("xshift", 0), y - note.get("yshift", 0), across, down)
            if note.get("name") == CORNER:
                corner = notes.free_corner(
                    words, self._chart.traces, self._plot.axes["x"], self._plot.axes["y"], down == 0
                )
                label, self._plot.cornered = corner or label, corner is None
            elif note.get("showarrow", True):
                rise = note.get("ay", -30) * (1 if y - words.height - 25 > self._plot.axes["y"].end else -1)
                label = replace(label, x=x + note.get("ax", -10), y=y + rise, down=float(rise < 0))
                self._plot.arrows.append((note, [[x, y], [label.x, label.y]]))
            yield [label.within(frame.start + 4 * (note.get("xref", "x") == "x"), frame.end)]
