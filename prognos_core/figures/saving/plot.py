"""Where everything of one figure goes, for a given width. Text is measured first, and the plot takes what is left.

The axes x and y are the plot. A further x axis is a column beside it, such as a forest plot's numbers, and a further
y axis a strip above or below it, such as the numbers at risk.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
from scipy.optimize import isotonic_regression

from prognos_core.figures.saving import marks, notes
from prognos_core.figures.saving.chart import Chart, Scale, Spec, axis_of, part
from prognos_core.figures.saving.legend import Legend, legend_of
from prognos_core.figures.saving.marks import Axis
from prognos_core.figures.saving.pen import Pen
from prognos_core.figures.saving.words import INK, Box, Label, Words, boxes, overlaps
from prognos_core.figures.theme import CORNER, HINT

_EDGE, _TICK, _TICK_SIZE, _INDENT, _COLUMN_GAP = 6.0, 4.5, 12.0, 10.0, 14.0
_LEAST_WIDTH, _LEAST_HEIGHT = 130.0, 150.0
_GRID, _STRIPE = "#E4E6E9", "#F3F4F6"

type Ticks = list[tuple[float, Words]]


def _domain(scale: Scale) -> Sequence[float]:
    return scale.spec.get("domain", (0, 1))


def _length_for(scale: Scale, texts: Ticks, spacing: float) -> float:
    """How long the axis must be for texts at these places to keep apart."""
    texts = sorted((text for text in texts if text[1]), key=lambda text: text[0])
    steps, heights = np.diff([at for at, _ in texts]), np.array([words.height + spacing for _, words in texts])
    # Each row has half the way to its neighbour, unless that would be much for one tall name.
    pairs = np.minimum(np.maximum(heights[1:], heights[:-1]), (heights[1:] + heights[:-1]) / 2 + 14)
    needs = pairs[steps > 0] / steps[steps > 0] * abs(scale.high - scale.low)
    ends = np.array([min(abs(at - scale.low), abs(at - scale.high)) for at, _ in texts])
    needs = np.r_[needs, heights[ends > 0] / 2 / ends[ends > 0] * abs(scale.high - scale.low)]
    # Two names that are very close are moved apart instead.
    return float(min(needs.max(initial=heights.max(initial=0)), 3 * heights.sum()))


def _spread(labels: list[Label]) -> list[Label]:
    """Moved up or down as little as keeps them apart."""
    labels = sorted(labels, key=lambda label: label.y)
    if len(labels) < 2:
        return labels
    heights = np.array([label.words.height for label in labels])
    packed = np.cumsum(heights) - heights / 2
    places = isotonic_regression([label.y for label in labels] - packed).x + packed
    return [replace(label, y=y) for label, y in zip(labels, places, strict=True)]


def _thinned(labels: list[Label], log: bool) -> list[Label]:
    """As many numbers as have room: on a log axis the roundest, and otherwise every second or third."""

    def fits(label: Label, others: list[Label]) -> bool:
        left, top, right, bottom = label.box
        return not overlaps((left - 4, top - 1, right + 4, bottom + 1), boxes(others))

    if not log:
        choices = (labels[::step] for step in range(1, len(labels) + 1))
        return next((some for some in choices if all(fits(one, some[:at]) for at, one in enumerate(some))), [])
    kept: list[Label] = []
    ranks = {"1": 0, "2": 1, "5": 1}
    for label in sorted(labels, key=lambda one: (one.words.text != "1", ranks.get(one.words.text.strip("0."), 2))):
        kept += [label] * fits(label, kept)
    return kept


class Plot:
    """Without a `height` it is as tall as suits it, and `stretch` gives its rows more room than that.

    If the curves leave no corner for the note that wants one, it is `cornered`; `lifted` puts that note above them.
    """

    def __init__(
        self, chart: Chart, width: float, height: float | None, stretch: float, letter: str, lifted: bool = False
    ) -> None:
        self.chart, self.width, self.height, self._stretch = chart, width, height or 0.0, stretch
        self.labels: list[Label] = []
        self.axes: dict[str, Axis] = {}
        self._rules: list[list[list[float]]] = []
        self._grid: list[list[list[float]]] = []
        self._arrows: list[tuple[Spec, list[list[float]]]] = []
        self._x, self._y = chart.scales["x"], chart.scales["y"]
        self._notes = [note for note in chart.layout.get("annotations", ()) if note.get("name") != HINT]
        self._notes = [note for note in self._notes if notes.note_words(note)]
        on_top = {"name": None, "xref": "paper", "x": 0, "yref": "paper", "y": 1, "yanchor": "bottom"}
        self._notes = [note | on_top if lifted and note.get("name") == CORNER else note for note in self._notes]
        self.cornered = False
        self._square = "scaleanchor" in self._y.spec
        self._cells = any(trace["type"] == "heatmap" for trace in chart.traces)
        self._legend, self._legend_at = Legend(), np.zeros(2)
        self._stripes: list[Box] = []
        self.fits = self._arrange(self._add_title(letter))

    def _strips(self, letter: str) -> list[str]:
        """Left to right, or top to bottom."""
        names = [name for name in self.chart.scales if name[0] == letter]
        return sorted(names, key=lambda name: _domain(self.chart.scales[name])[0], reverse=letter == "y")

    def _add_title(self, letter: str) -> float:
        mark = Label(Words.read(letter, 17, bold=True), _EDGE, _EDGE - 3)
        left = _EDGE + (24 if letter else 0)
        title = Label(Words.read(self.chart.title, 14, bold=True).wrapped(self.width - left - _EDGE), left, _EDGE)
        self.labels += [mark, title]
        return max(title.box[3] + 6 * bool(title.words), mark.box[3] + 2)

    def _ticks(self, scale: Scale, most: int) -> Ticks:
        shown = scale.visible and scale.spec.get("showticklabels", True)
        return [(at, Words.read(text, _TICK_SIZE)) for at, text in scale.ticks(most)] if shown else []

    def _axis_title(self, scale: Scale, length: float) -> Words:
        return Words.read(part(scale.spec, "title.text")).wrapped(length)

    def _take_headings(self) -> Ticks:
        """An annotation at the left of a row heads the rows below it, so it belongs among their names."""
        at_left = {"xref": "paper", "x": 0, "xanchor": "left"}.items()
        taken = [
            note for note in self._notes if self._y.named and at_left <= note.items() and note.get("yref", "y") == "y"
        ]
        self._notes = [note for note in self._notes if note not in taken]
        return [(note["y"], notes.note_words(note)) for note in taken]

    def _column_of(self, note: Spec) -> str | None:
        for name in self._strips("x")[1:]:
            start, end = _domain(self.chart.scales[name])
            if note.get("xref") == name or (note.get("xref") == "paper" and start - 1e-6 <= note["x"] <= end):
                return name
        return None

    def _column(self, name: str) -> tuple[float, float]:
        """Its width, and the height that its rows need."""
        traces = [trace for trace in self.chart.traces if axis_of(trace, "x") == name]
        texts = [
            (at, words.wrapped(0.36 * self.width))
            for trace in traces
            for at, words in zip(self._y.units(trace["y"]), notes.point_words(trace), strict=False)
        ]
        heads = [
            notes.note_words(note).wrapped(0.3 * self.width) for note in self._notes if self._column_of(note) == name
        ]
        start, end = _domain(self.chart.scales[name])
        drawn = (end - start) * 0.7 * self.width if any(trace.get("mode") != "text" for trace in traces) else 0
        return max([drawn, *(words.width for words in [*heads, *(w for _, w in texts)])]), _length_for(
            self._y, texts, 1
        )

    def _note_width(self, note: Spec) -> float:
        return self.axes[self._column_of(note) or "x"].length + 0.5 - (12 if note.get("yref") == "y" else 0)

    def _headroom(self, name: str) -> float:
        """For annotations that stand on the strip."""
        top = _domain(self.chart.scales[name])[1]
        standing = [note for note in self._notes if note.get("yref") == "paper" and note.get("yanchor") == "bottom"]
        heads = [note for note in standing if abs(note["y"] - top) < 1e-6]
        return max((notes.note_words(note).wrapped(self._note_width(note)).height + 3 for note in heads), default=0)

    def _x_labels(self) -> list[Label]:
        """The ticks and title, below y = 0. Names lie flat if they can, and otherwise stand."""
        axis = self.axes["x"]
        ticks = self._ticks(self._x, int(np.clip(axis.length / 55, 3, 8)))
        labels = [Label(words, axis.at(at), _TICK + 3, 0.5) for at, words in ticks]
        if self._x.named:
            room = min(np.diff(sorted(label.x for label in labels)), default=axis.length) - 6
            pieces = (word for label in labels for word in label.words.text.split())
            if all(Words.read(word.replace("<", "‹"), _TICK_SIZE).width <= room for word in pieces):
                labels = [replace(label, words=label.words.flat().wrapped(room)) for label in labels]
            else:
                longest = max(130, max(label.words.width for label in labels) / max((room + 6) // 15, 1) * 1.15)
                labels = [replace(one, words=one.words.flat().wrapped(longest), turned=True) for one in labels]
        elif self._x.log or "ticktext" in self._x.spec or "tickvals" not in self._x.spec:
            labels = _thinned(labels, self._x.log)
        bottom = max((label.box[3] for label in labels), default=2)
        title = Label(self._axis_title(self._x, max(axis.length, 200)), (axis.start + axis.end) / 2, bottom + 4, 0.5)
        return [*labels, title.within(_EDGE, self.width - _EDGE)]

    def _arrange(self, top: float) -> bool:
        chart, fixed, right = self.chart, self.height, self.width - _EDGE
        beside = fixed and self.width > 1.6 * fixed and (self._square or self._cells or len(chart.legend) > 4)
        if beside:
            self._legend = legend_of(chart, (0.42 if self._square else 0.3) * self.width)
            right -= self._legend.width + 18 * bool(self._legend.width)
        designed = (
            chart.layout.get("height", 450) - part(chart.layout, "margin.t", 0) - part(chart.layout, "margin.b", 0)
        )
        shares = {name: float(np.ptp(_domain(chart.scales[name]))) for name in self._strips("y")}
        wanted = shares["y"] * (designed - (45 if self._x.visible else 0))

        columns = {name: self._column(name) for name in self._strips("x")[1:]}
        spare = right - sum(width + _COLUMN_GAP for width, _ in columns.values())
        names_width, headings = max(0.42 * spare, 70), self._take_headings()
        ticks = {name: self._ticks(chart.scales[name], 7) for name in shares}
        ticks = {name: [(at, w.flat().wrapped(names_width)) for at, w in own] for name, own in ticks.items()}
        headings = [(at, words.wrapped(names_width + _INDENT)) for at, words in headings]
        y_title = self._axis_title(
            self._y, 0.55 * fixed if fixed else max(min(wanted, 0.6 * self.width), _LEAST_HEIGHT)
        )
        names_left = _EDGE + (y_title.height + 6 if y_title else 0)
        lefts = [names_left + _INDENT * bool(headings) + w.width + _TICK + 3 for _, w in ticks["y"]]
        lefts += [names_left + words.width + 6 for _, words in headings]
        lefts += [_EDGE + w.width + self._names_gap(name) for name in shares if name != "y" for _, w in ticks[name]]
        own_left = max(lefts[: len(ticks["y"]) + len(headings)], default=names_left)
        overhang = 10 if self._x.visible else 0
        left, end = max([names_left + overhang, *lefts]), spare - (0 if columns else overhang)
        if end - left < max(_LEAST_WIDTH, 0.24 * self.width * bool(columns), chart.meta.get("least_width", 0)):
            return False
        names_left += max(left - overhang * (not ticks["y"]) - own_left, 0)
        self.axes["x"], start = Axis(self._x, left, end), end
        for name, (width, _) in columns.items():
            self.axes[name] = Axis(chart.scales[name], start + _COLUMN_GAP, start := start + _COLUMN_GAP + width)

        below = not beside and (self._cells or self._square)
        if not beside:
            self._legend = legend_of(chart, right - _EDGE)
        legend_height = 0 if beside else self._legend.height
        heights = {name: self._strip_height(name, shares[name] * designed, ticks[name]) for name in shares}
        above = {name: self._headroom(name) + 6 for name in shares}
        x_height = max(label.box[3] for label in self._x_labels()) + 4 if self._x.visible else 0
        others = top + legend_height + x_height + sum(above.values()) + sum(heights.values()) - heights["y"] + _EDGE

        rows = [
            _length_for(self._y, [*ticks["y"], *headings], 2) * self._y.named,
            *(need for _, need in columns.values()),
        ]
        if self._square:
            ratio = abs((self._y.high - self._y.low) / (self._x.high - self._x.low))
            heights["y"] = min(ratio * (end - left), fixed - others if fixed else wanted)
            least = max(1.15 * _LEAST_HEIGHT, ratio * chart.meta.get("least_width", 0), y_title.width)
            spare = end - left - heights["y"] / ratio
            names_left, left = names_left + spare / 2, left + spare / 2
            self.axes["x"], right = Axis(self._x, left, end - spare / 2), right - spare / 2 * bool(beside)
        else:
            rigid = not self._y.visible or (
                self._y.named and any(notes.point_words(t) for t in chart.traces) and not columns
            )
            least = self._stretch * max(*rows, y_title.width, wanted * 0.9 if rigid else min(wanted, _LEAST_HEIGHT))
            if not (rigid or self._y.named):
                wanted = min(max(wanted, 0.45 * (end - left)), 0.72 * (end - left))
            heights["y"] = fixed - others if fixed else max(wanted * (0.88 if self._y.named else 1), least)
            if fixed and self._y.named and not self._cells:
                # A few rows are not pulled far apart.
                top += max(heights["y"] - (limit := max(1.5 * wanted, least)), 0) / 2
                heights["y"] = min(heights["y"], limit)
        if heights["y"] < least - 0.01 or (beside and self._legend.height > fixed - top):
            return False

        y = top + (0 if below else legend_height)
        for name in shares:
            y += above[name]
            self.axes[name] = Axis(chart.scales[name], y + heights[name], y)
            y += heights[name] + (x_height if name == "y" else 0)
        self.height = fixed or y + (legend_height + 4 if below else 0) + _EDGE
        if beside:
            self._legend_at[:] = right + 18, max(top, (self.axes["y"].start + top - self._legend.height) / 2)
        else:
            self._legend_at[:] = max(min(left, right - self._legend.width), _EDGE), y + 4 if below else top
        self._add_x_axis()
        for name in shares:
            self._add_y_axis(name, ticks[name], headings if name == "y" else [], names_left)
        self.labels.append(
            Label(y_title, names_left - 6, (self.axes["y"].start + self.axes["y"].end) / 2, 1, 0.5, True)
        )
        self.labels += [
            replace(one, x=one.x + self._legend_at[0], y=one.y + self._legend_at[1]) for one in self._legend.labels
        ]
        self.labels += notes.settled([*self._choices()], self.labels, 1, self.width - 1)
        self.labels = [label for label in self.labels if label.words]
        return True

    def _names_gap(self, name: str) -> float:
        """A strip's first text is centred near the plot's edge, and so reaches past it."""
        traces = (trace for trace in self.chart.traces if axis_of(trace, "y") == name)
        return 6 + max((words.width / 2 for trace in traces for words in notes.point_words(trace)[:1]), default=0)

    def _strip_height(self, name: str, designed: float, ticks: Ticks) -> float:
        scale = self.chart.scales[name]
        return self._stretch * max(designed, _length_for(scale, ticks, 2))

    def _add_x_axis(self) -> None:
        x, y = self.axes["x"], self.axes["y"]
        *ticks, title = (replace(label, y=label.y + y.start) for label in self._x_labels())
        self.labels += [*ticks, title]
        if ticks and not self._cells:
            self._rules += [[[x.start, y.start], [x.end, y.start]]]
            self._rules += [[[label.x, y.start], [label.x, y.start + _TICK]] for label in ticks]
        if self._x.spec.get("showgrid") and len(self._strips("x")) == 1:
            places = [label.x for label in ticks] or [x.at(at) for at, _ in self._x.ticks(8)]
            self._grid += [[[place, y.start], [place, y.end]] for place in places]

    def _add_y_axis(self, name: str, ticks: Ticks, headings: Ticks, left: float) -> None:
        x, y = self.axes["x"], self.axes[name]
        edge = x.start - (_TICK + 3 if name == "y" else self._names_gap(name))
        labels = [Label(words, edge, y.at(at), 1, 0.5) for at, words in ticks]
        if name == "y" and not y.scale.named:
            labels = _thinned(labels, y.scale.log)
            self._rules += [[[x.start, y.start + 0.5], [x.start, y.end]]] * bool(labels)
            self._rules += [[[x.start - _TICK, label.y], [x.start, label.y]] for label in labels]
        elif name == "y" and len(self._strips("x")) > 1:
            # With columns of numbers it is a table, which is read from the left.
            labels = [replace(label, x=left + _INDENT * bool(headings), across=0) for label in labels]
            self._add_stripes([label.y for label in labels], [y.at(at) for at, _ in headings], left - 3)
        elif labels and name != "y" and not self._cells:
            start = min(label.box[0] for label in labels)
            labels = [replace(label, x=start, across=0) for label in labels]
        labels += [Label(words, left, y.at(at), 0, 0.5) for at, words in headings]
        self.labels += _spread(labels)
        if y.scale.spec.get("showgrid"):
            self._grid += [[[x.start, y.at(at)], [x.end, y.at(at)]] for at, _ in ticks]

    def _add_stripes(self, rows: list[float], headings: list[float], left: float) -> None:
        y, right = self.axes["y"], self.width - _EDGE + 3
        self._rules.append([[left, y.end], [right, y.end]])
        limits = np.array(
            sorted([*rows, *headings, 2 * y.end - min(rows, default=0), 2 * y.start - max(rows, default=0)])
        )
        for row in sorted(rows)[1::2]:
            half = np.abs(limits - row)[limits != row].min() / 2
            self._stripes.append((left, row - half, right, row + half))

    def _place(self, letter: str, reference: str, values: Sequence[float], in_units: bool = False) -> np.ndarray:
        if reference != "paper":
            axis = self.axes[reference if reference in self.axes else letter]
            return axis.at(np.array(values)) if in_units and not isinstance(values[0], str) else axis.place(values)
        axes = [self.axes[name] for name in self._strips(letter)][:: 1 if letter == "x" else -1]
        shares = [share for axis in axes for share in _domain(axis.scale)]
        return np.interp(values, shares, [place for axis in axes for place in (axis.start, axis.end)])

    def _choices(self) -> Iterator[list[Label]]:
        free = "least_width" not in self.chart.meta
        for trace in self.chart.traces:
            x, y = self.axes[axis_of(trace, "x")], self.axes[axis_of(trace, "y")]
            if trace["type"] == "heatmap":
                yield from notes.cell_labels(trace, x, y, self.chart.paint)
            elif x.scale is self._x:
                yield from notes.point_labels(trace, x, y, self.chart.paint, max(0.3 * x.length, 110), free)
            else:
                yield from notes.point_labels(trace, x, y, self.chart.paint, x.length + 0.5, False)
        for note in self._notes:
            x, y = (self._place(letter, note.get(f"{letter}ref", letter), [note[letter]], True)[0] for letter in "xy")
            frame, words = (
                self.axes[self._column_of(note) or "x"],
                notes.note_words(note).wrapped(self._note_width(note)),
            )
            if note.get("xref", "x") == "x" and not frame.start - 1 <= x <= frame.end + 1:
                continue
            across, down = (notes.ANCHORS.get(note.get(f"{letter}anchor", ""), 0.5) for letter in "xy")
            label = Label(words, x + note.get("xshift", 0), y - note.get("yshift", 0), across, down)
            if note.get("name") == CORNER:
                corner = notes.free_corner(words, self.chart.traces, self.axes["x"], self.axes["y"], down == 0)
                label, self.cornered = corner or label, corner is None
            elif note.get("showarrow", True):
                rise = note.get("ay", -30) * (1 if y - words.height - 25 > self.axes["y"].end else -1)
                label = replace(label, x=x + note.get("ax", -10), y=y + rise, down=float(rise < 0))
                self._arrows.append((note, [[x, y], [label.x, label.y]]))
            yield [label.within(frame.start + 4 * (note.get("xref", "x") == "x"), frame.end)]

    @property
    def clashes(self) -> int:
        """How many texts are cut off or run into another."""
        found = boxes(self.labels)
        outside = (found[:, :2] < 0).any(axis=1) | (found[:, 2:] > (self.width, self.height)).any(axis=1)
        if "least_width" in self.chart.meta:
            return int(outside.sum())
        return int(outside.sum()) + sum(overlaps(box, found[:at]) for at, box in enumerate(found))

    def _frame(self, x: Axis, y: Axis) -> Box:
        return x.start, y.end - 2 * (not self._cells), x.end, y.start + 1.5 * (not self._cells)

    def _draw_shapes(self, pen: Pen, layer: str) -> None:
        for shape in self.chart.layout.get("shapes", ()):
            if shape.get("layer", "above") == layer:
                references = [shape.get(f"{letter}ref", letter) for letter in "xy"]
                across, up = (
                    self._place(letter, reference, [shape[f"{letter}0"], shape[f"{letter}1"]])
                    for letter, reference in zip("xy", references, strict=True)
                )
                left, top, right, bottom = self._frame(
                    *(self.axes.get(r, self.axes[n]) for r, n in zip(references, "xy", strict=True))
                )
                left, right = (0, self.width) if references[0] == "paper" else (left, right)
                top, bottom = (0, self.height) if references[1] == "paper" else (top, bottom)
                pen.clip = left, top, right, bottom
                marks.draw_shape(pen, shape, across, up)

    def draw(self, pen: Pen) -> None:
        pen.paint, traces = self.chart.paint, self.chart.traces
        pen.boxes(self._stripes, _STRIPE)
        pen.lines(self._grid, _GRID, 0.8)
        self._draw_shapes(pen, "below")
        placed = [(trace, self.axes[axis_of(trace, "x")], self.axes[axis_of(trace, "y")]) for trace in traces]
        # Bands go first, so that none tints another group's line.
        bands_first = "least_width" not in self.chart.meta
        for early in (True, False):
            for at, (trace, x, y) in enumerate(placed):
                pen.clip = self._frame(x, y)
                if trace.get("fill", "none") != "none" and early == bands_first:
                    marks.draw_fill(pen, trace, traces[at - 1], x, y)
                if not early:
                    marks.DRAW[trace["type"]](pen, trace, x, y)
        self._draw_shapes(pen, "above")
        pen.clip = None
        pen.lines(self._rules, INK, 1)
        for note, path in self._arrows:
            pen.lines([path], pen.paint(note.get("arrowcolor", INK)), 1)
        pen.origin += self._legend_at
        for key in self._legend.keys:
            key(pen)
        pen.origin -= self._legend_at
        for label in self.labels:
            pen.write(label)
