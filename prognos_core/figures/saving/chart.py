"""A Plotly figure, read into plain values and given the user's style. Nothing here depends on the paper."""

import base64
import re
import warnings
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go
from matplotlib.ticker import MaxNLocator

from prognos_core.data.errors import PrognosError, some
from prognos_core.figures.saving.paint import Paint, greys, hue
from prognos_core.figures.saving.style import MOST_TICKS, FigureStyle
from prognos_core.figures.saving.vocabulary import TRACES, untranslated
from prognos_core.figures.saving.words import Words
from prognos_core.figures.survival.kaplan_meier import has_time_axis, with_times
from prognos_core.figures.theme import GREY, PALETTE, line_dash, plain, point_symbol

type Spec = dict[str, Any]


def part(spec: Any, path: str, default: Any = None) -> Any:
    """Such as part(trace, "marker.line.width", 0)."""
    for key in path.split("."):
        if (spec := spec.get(key)) is None:
            return default
    return spec


def unpacked(value: Any) -> Any:
    """A figure that was copied or pickled holds its arrays in base64."""
    if isinstance(value, dict) and "bdata" in value:
        shape = [int(size) for size in str(value.get("shape", -1)).split(",")]
        return np.frombuffer(base64.b64decode(value["bdata"]), value["dtype"]).reshape(shape)
    return {key: unpacked(part) for key, part in value.items()} if isinstance(value, dict) else value


def each(value: Any, count: int) -> list[Any]:
    """Plotly takes one value for all points, or one for each."""
    return list(value) if np.ndim(value) else [value] * count


def is_numeric(values: Any) -> bool:
    return np.ndim(values) > 0 and not any(isinstance(value, str) for value in values)


def axis_of(trace: Spec, letter: str) -> str:
    return trace.get(f"{letter}axis", letter)


def colour_of(trace: Spec) -> Any:
    """The one that stands for the trace."""
    order = ("line", "marker") if "lines" in trace.get("mode", "") else ("marker", "line")
    return next(colour for key in order if (colour := part(trace, f"{key}.color")) is not None)


def number_text(value: float, pattern: str) -> str:
    """By one of the d3 formats that Python shares."""
    text = format(value + 0.0, pattern.replace("~g", ".10g").replace("d", ".0f"))
    return text.replace("-", "−") if re.search("[1-9]", text) else text.lstrip("+-")


@dataclass
class Scale:
    """An axis. Its units are the values themselves, their log10, or the positions of categories."""

    spec: Spec
    categories: dict[str, int]
    low: float = 0.0
    high: float = 1.0

    @property
    def log(self) -> bool:
        return self.spec.get("type") == "log"

    @property
    def named(self) -> bool:
        """Whether its ticks are names, none of which may be left out."""
        numbers = (re.fullmatch(r"-?[\d.]+(e[+-]\d+)?%?", str(text)) for text in self.spec.get("ticktext", ()))
        return bool(self.categories) or not all(numbers)

    @property
    def domain(self) -> Sequence[float]:
        return self.spec.get("domain", (0, 1))

    @property
    def visible(self) -> bool:
        return self.spec.get("visible", True)

    def units(self, values: Any) -> np.ndarray:
        if self.categories and not is_numeric(values):
            return np.array([self.categories.get(value, np.nan) for value in values], float)
        numbers = np.array([np.nan if pd.isna(v) else v for v in values] if isinstance(values, list) else values, float)
        return np.log10(np.maximum(numbers, 1e-300)) if self.log else numbers

    def holds(self, units: np.ndarray) -> np.ndarray:
        slack = 1e-9 * abs(self.high - self.low)
        return (units >= min(self.low, self.high) - slack) & (units <= max(self.low, self.high) + slack)

    def _round_values(self, most: int) -> np.ndarray:
        low, high = sorted((self.low, self.high))
        if self.log and high - low > 0.3:
            steps = [1, 2, 5] if high - low > 0.8 else [1, 1.5, 2, 3, 5, 7]
            return np.outer(10.0 ** np.arange(np.floor(max(low, -12)), min(high, 12) + 1), steps).ravel()
        if self.log:
            low, high = 10**low, 10**high
        elif step := self.spec.get("dtick"):
            return np.arange(np.ceil(low / step), high / step + 1e-9) * step
        return np.round(MaxNLocator(most, steps=[1, 2, 5, 10]).tick_values(low, high), 12)

    def ticks(self, most: int) -> list[tuple[float, str]]:
        """Their places in units, and their markup."""
        if "tickvals" in self.spec:
            values = self.spec["tickvals"]
        else:
            values = list(self.categories) if self.categories else self._round_values(most)
        texts = self.spec.get("ticktext")
        if texts is None:
            texts = list(map(str, values)) if self.categories else self._number_texts(np.array(values, float))
        units, aliases = self.units(values), self.spec.get("labelalias", {})
        texts = [aliases.get(text, text) for text in texts]
        return [(at, text) for at, text, shown in zip(units, texts, self.holds(units), strict=False) if shown]

    def _number_texts(self, values: np.ndarray) -> list[str]:
        pattern = self.spec.get("tickformat", "~g")
        exact = values * (100 if "%" in pattern else 1)
        digits = next((n for n in range(7) if np.allclose(exact.round(n), exact, rtol=1e-9, atol=0)), None)
        if digits is not None and not self.log:
            pattern = f".{digits}{'%' if '%' in pattern else 'f'}"
        return [number_text(value, pattern) for value in values]


def _normal(trace: Spec, number: int) -> Spec:
    """With Plotly's defaults filled in."""
    if trace["type"] == "heatmap":
        rows, columns = np.shape(trace["z"])
        return {"x": np.arange(columns), "y": np.arange(rows)} | trace | {"z": np.array(trace["z"], float)}
    own = (part(trace, path) for path in ("line.color", "marker.color", "marker.line.color"))
    colour = next((colour for colour in own if isinstance(colour, str)), PALETTE[number % len(PALETTE)])
    trace = trace | {key: {"color": colour} | trace.get(key, {}) for key in ("line", "marker")}
    if trace["type"] == "box":
        across = "y" if "x" in trace else "x"
        return trace | {"orientation": "h" if across == "y" else "v", across: [trace.get("name", "")]}
    places = np.arange(len(trace["x"] if "x" in trace else trace.get("y", ())))
    mode = {"mode": "lines+markers" if len(places) < 20 else "lines"} if trace["type"] == "scatter" else {}
    return {"x": places, "y": places} | mode | trace


def _place_bars(traces: list[Spec], layout: Spec, scales: Mapping[str, Scale]) -> None:
    """Gives each bar its `edges` along both axes, in units."""
    bars, piles = [trace for trace in traces if trace["type"] == "bar"], dict[float, float]()
    mode = layout.get("barmode", "group")
    for number, bar in enumerate(bars):
        along, across = "xy" if bar.get("orientation") == "h" else "yx"
        middles, lengths = scales[axis_of(bar, across)].units(bar[across]), np.array(bar[along], float)
        width = (1 - layout.get("bargap", 0.2)) * min(np.diff(np.unique(middles)), default=1)
        start, base = middles - width / 2, np.array(each(bar.get("base", 0), len(lengths)), float)
        if mode == "group":
            width /= len(bars)
            start += number * width
        elif mode == "stack":
            base = np.array([piles.get(middle, 0) for middle in middles])
            piles |= dict(zip(middles, base + lengths, strict=True))
        bar["edges"] = {across: np.array([start, start + width]), along: np.array([base, base + lengths])}


def error_ends(trace: Spec, letter: str) -> np.ndarray:
    errors, middle = trace[f"error_{letter}"], np.array(trace[letter], float)
    above = np.array(errors["array"], float)
    with np.errstate(invalid="ignore"):
        return np.array([middle - np.array(errors.get("arrayminus", above), float), middle + above])


def _reach(name: str, scale: Scale, traces: list[Spec], shapes: list[Spec]) -> Iterator[np.ndarray]:
    letter = name[0]
    for trace in traces:
        yield np.ravel(trace["edges"][letter]) if "edges" in trace else scale.units(trace[letter])
        if f"error_{letter}" in trace:
            yield scale.units(error_ends(trace, letter).ravel())
    for shape in shapes:
        if shape.get(f"{letter}ref", letter) == name:
            yield scale.units([shape[f"{letter}0"], shape[f"{letter}1"]])


def _set_range(name: str, scale: Scale, traces: list[Spec], shapes: list[Spec]) -> None:
    if "range" in scale.spec and scale.spec["range"][0] != scale.spec["range"][1]:
        scale.low, scale.high = map(float, scale.spec["range"])
        return
    units = np.concatenate([[], *_reach(name, scale, traces, shapes)])
    units = units[np.isfinite(units)]
    low, high = (units.min(), units.max()) if len(units) else (0.0, 1.0)
    if scale.categories or any(trace["type"] == "heatmap" for trace in traces):
        low, high = round(low) - 0.5, round(high) + 0.5
    else:
        from_zero = scale.spec.get("rangemode") == "tozero" or (low == 0 and any("edges" in t for t in traces))
        margin = 0.04 * (high - low) or 0.5
        low, high = 0 if from_zero and low >= 0 else low - margin, high + margin
    scale.low, scale.high = (high, low) if scale.spec.get("autorange") == "reversed" else (low, high)


def _scales(traces: list[Spec], layout: Spec) -> dict[str, Scale]:
    scales, members = {}, {}
    for name in sorted({"x", "y", *(axis_of(trace, letter) for trace in traces for letter in "xy")}):
        members[name] = [trace for trace in traces if axis_of(trace, name[0]) == name]
        spec = layout.get(f"{name[0]}axis{name[1:]}", {})
        for trace in members[name] if spec.get("type") == "category" else ():
            trace[name[0]] = list(map(str, trace[name[0]]))
        names = (value for trace in members[name] for value in trace[name[0]] if isinstance(value, str))
        scales[name] = Scale(spec, {value: at for at, value in enumerate(dict.fromkeys(names))})
    _place_bars(traces, layout, scales)
    for name, scale in scales.items():
        _set_range(name, scale, members[name], layout.get("shapes", []))
    return scales


def _time_ticks(style: FigureStyle, start: float, end: float) -> np.ndarray | None:
    if style.time_ticks is None:
        return None
    ticks = np.array(style.time_ticks, float)
    if ticks.ndim == 0:
        ticks = ticks * (np.ceil(start / ticks) + np.arange(MOST_TICKS + 1))
    ticks = np.unique(ticks[(ticks >= start) & (ticks <= end * (1 + 1e-9))]).round(8)
    if not 1 < len(ticks) <= MOST_TICKS:
        raise PrognosError(f"The time axis takes 2 to {MOST_TICKS} ticks from {start:g} to {end:g}. Choose others.")
    return ticks


def _set_ends(scale: Scale, letter: str, ends: Sequence[float]) -> None:
    if not has_numbers(scale):
        raise PrognosError(f"The {letter} axis of this figure is not one of numbers, so it takes no range.")
    if scale.log and ends[0] <= 0:
        raise PrognosError(f"The {letter} axis of this figure is logarithmic, so its range must start above 0.")
    scale.low, scale.high = scale.units(ends)
    for key in ("dtick", "tickvals", "ticktext"):
        scale.spec.pop(key, None)


def has_numbers(scale: Scale) -> bool:
    """Whether the axis reads as the values that are plotted."""
    shown = scale.visible and scale.spec.get("showticklabels", True)
    return shown and not scale.categories and (scale.log or "ticktext" not in scale.spec)


class Chart:
    """Attributes:
    figure: With the style's times.
    series: The colour of each name in the legend, before the style's colours are put in.
    ranged: The other axes that the style gives a range.
    """

    def __init__(self, figure: go.Figure, style: FigureStyle) -> None:
        timed, time_range = has_time_axis(figure), style.time_range or style.x_range
        if timed and (time_range is not None or style.time_ticks is not None):
            times = np.concatenate([np.array(unpacked(trace.x), float) for trace in figure.data])
            start, end = time_range or (0, np.nanmax(times))
            figure = with_times(go.Figure(figure), start, end, _time_ticks(style, start, end))
        self.figure, self.ranged = figure, list[str]()
        traces = [unpacked(trace.to_plotly_json()) for trace in figure.data if trace.visible in (None, True)]
        self.layout: Spec = unpacked(figure.layout.to_plotly_json())
        if unknown := sorted({trace["type"] for trace in traces} - set(TRACES)):
            raise PrognosError(f"A figure with a trace of the type {some(unknown)} cannot be saved.")
        if lost := untranslated(traces, self.layout):
            warnings.warn(f"A saved figure leaves out {', '.join(lost)}.", stacklevel=2)
        self.traces = [_normal(trace, number) for number, trace in enumerate(traces)]
        self.scales = _scales(self.traces, self.layout)
        self.meta: Spec = meta if isinstance(meta := self.layout.get("meta"), dict) else {}
        self.title = plain(style.title) or part(self.layout, "title.text", "")
        for letter, title, ends in (("x", style.x_title, style.x_range), ("y", style.y_title, style.y_range)):
            if title is not None:
                self.scales[letter].spec["title"] = {"text": plain(title)}
            if ends is not None and not (letter == "x" and timed):
                _set_ends(self.scales[letter], letter, ends)
                self.ranged.append(letter)
        self.series = self._series()
        self.paint = Paint(self._greys() if style.greyscale else self._swaps(style), style.greyscale)

    @property
    def has_cells(self) -> bool:
        return any(trace["type"] == "heatmap" for trace in self.traces)

    def strips(self, letter: str) -> list[str]:
        """The names of the x axes from left to right, or of the y axes from top to bottom."""
        names = [name for name in self.scales if name[0] == letter]
        return sorted(names, key=lambda name: self.scales[name].domain[0], reverse=letter == "y")

    def _listed(self) -> list[Spec]:
        drawn = (trace for trace in self.traces if trace["type"] != "heatmap" and trace.get("mode") != "text")
        return [trace for trace in drawn if trace.get("showlegend", True) and "name" in trace]

    @property
    def legend(self) -> list[Spec]:
        listed = [trace for trace in self._listed() if len(trace["x"])]
        return listed if self.layout.get("showlegend", len(listed) > 1) else []

    def _series(self) -> dict[str, str]:
        series: dict[str, str] = {}
        for trace in () if "least_width" in self.meta else self._listed():
            if isinstance(colour := colour_of(trace), str) and hue(colour) not in series.values():
                name = trace["meta"] if isinstance(trace.get("meta"), str) else trace["name"]
                series.setdefault(Words.read(name).text, hue(colour))
        return {name: colour for name, colour in series.items() if colour != "#000000"}

    def _swaps(self, style: FigureStyle) -> dict[str, str]:
        if not isinstance(style.colours, Mapping):
            return dict(zip(self.series.values(), style.colours, strict=False))
        if unknown := [name for name in style.colours if name not in self.series]:
            raise PrognosError(f"The figure has no {some(unknown)} to colour. It has {some(list(self.series), 12)}.")
        return {self.series[name]: colour for name, colour in style.colours.items()}

    def _greys(self) -> dict[str, str]:
        """Also gives dashes and symbols to series that only their colour told apart."""
        if "least_width" in self.meta:
            return {}
        for kind, key, plainest, look in (
            ("line", "dash", "solid", line_dash),
            ("marker", "symbol", "circle", point_symbol),
        ):
            alike = [trace for trace in self.legend if trace.get("mode") == f"{kind}s"]
            if all(set(each(trace[kind].get(key, plainest), 1)) == {plainest} for trace in alike):
                for position, trace in enumerate(alike):
                    trace[kind][key] = look(position)
        hues = [hue(colour) for trace in self._listed() if isinstance(colour := colour_of(trace), str)]
        # The keys of a strip's continuous scale must keep that scale's greys.
        return greys([each for each in hues if each in (*PALETTE, GREY)])
