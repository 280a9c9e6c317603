"""The few things that Matplotlib is asked to draw. Lengths are Plotly's pixels, and y runs downward."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.collections import LineCollection, PathCollection, PolyCollection
from matplotlib.figure import Figure
from matplotlib.image import AxesImage
from matplotlib.markers import MarkerStyle
from matplotlib.patheffects import Stroke
from matplotlib.transforms import Bbox, IdentityTransform, TransformedBbox

from prognos_core.figures.saving.fonts import advance, by_font, font
from prognos_core.figures.saving.paint import Paint
from prognos_core.figures.saving.vocabulary import DASHES, SYMBOLS
from prognos_core.figures.saving.words import LEADING, Box, Label

# From the top of a line to its baseline, in sizes of type: digits and capitals then sit in the middle.
_BASELINE = 0.95
_SYMBOL_SIZES = {"diamond": 0.85, "star": 1.35, "line-ns": 1.1}


class Pen:
    """Later strokes cover earlier ones. `origin` is the corner of the panel in hand, and `clip` a box inside it."""

    def __init__(self, width: float, height: float, points_per_pixel: float) -> None:
        self._points, self._order = points_per_pixel, count()
        self.figure = Figure((width * points_per_pixel / 72, height * points_per_pixel / 72), facecolor="white")
        self._axes = self.figure.add_axes((0, 0, 1, 1), xlim=(0, width), ylim=(height, 0), autoscale_on=False)
        self._axes.set_axis_off()
        self.origin, self.paint = np.zeros(2), Paint({}, False)
        self.clip: Box | None = None
        self.written: list[tuple[str, Path]] = []
        self.type_sizes: set[float] = set()  # in points

    def _add(self, artist: Artist) -> None:
        self._axes.add_artist(artist).set_zorder(next(self._order))
        if self.clip is None:
            artist.set_clip_on(False)
        else:
            left, top, right, bottom = self.clip
            artist.set_clip_path(None)
            # The lesser corner first, or an SVG gets a box of negative height, and browsers draw nothing in it.
            corners = self.origin + np.sort([[left, top], [right, bottom]], axis=0)
            artist.set_clip_box(TransformedBbox(Bbox(corners), self._axes.transData))

    def lines(self, paths: Sequence[Any], colour: Any, width: float, dash: str = "solid") -> None:
        """Each path is rows of x and y, which a NaN interrupts."""
        if width and len(paths):
            pattern = [float(step) / width for step in DASHES.get(dash, dash).replace("px", "").split(",") if step]
            look = {"colors": colour, "linewidths": width * self._points, "joinstyle": "round", "capstyle": "butt"}
            moved = [self.origin + np.array(path, float) for path in paths]
            self._add(LineCollection(moved, linestyles=[(0, pattern)] if pattern else "solid", **look))

    def areas(self, outlines: Sequence[Any], fill: Any, edge: Any = "none", width: float = 0) -> None:
        if len(outlines):
            moved = [self.origin + np.array(outline, float) for outline in outlines]
            self._add(PolyCollection(moved, facecolors=fill, edgecolors=edge, linewidths=width * self._points))

    def boxes(self, boxes: Any, fill: Any, edge: Any = "none", width: float = 0) -> None:
        self.areas(np.reshape(boxes, (-1, 4))[:, [[0, 1], [2, 1], [2, 3], [0, 3]]], fill, edge, width)

    def markers(self, places: Any, symbol: str, size: Any, fill: Any, edge: Any = "none", width: Any = 0) -> None:
        marker = MarkerStyle(SYMBOLS.get(symbol, "o"))
        points = PathCollection(
            [marker.get_path().transformed(marker.get_transform())],
            np.atleast_1d(np.multiply(size, _SYMBOL_SIZES.get(symbol, 1) * self._points) ** 2),
            offsets=self.origin + np.reshape(places, (-1, 2)),
            offset_transform=self._axes.transData,
            facecolors=fill,
            edgecolors=edge,
            linewidths=np.multiply(width, self._points),
        )
        points.set_transform(IdentityTransform())
        self._add(points)

    def image(self, colours: np.ndarray, box: Box) -> None:
        """Its first row is at the box's second number, and its first column at the first."""
        left, top, right, bottom = np.tile(self.origin, 2) + box
        image = AxesImage(self._axes, interpolation="none", extent=(left, right, bottom, top))
        image.set_data((255 * colours).round().astype(np.uint8))
        self._add(image)

    def write(self, label: Label) -> None:
        words, (left, top, _, bottom) = label.words, replace(label, room=0).box
        for number, (line, width) in enumerate(zip(words.lines, words.widths, strict=True)):
            along = (words.width - width) * (1 - label.down if label.turned else label.across)
            baseline = words.size * (LEADING * number + _BASELINE)
            for run in line:
                for text, path in by_font(run.text, run.bold):
                    at = (left + baseline, bottom - along) if label.turned else (left + along, top + baseline)
                    self._text(text, path, self.origin + at, label, self.paint(run.colour or words.colour))
                    along += words.size * advance(text, path)

    def _text(self, text: str, path: Path, at: np.ndarray, label: Label, colour: Any) -> None:
        x, y = at
        look = {"fontproperties": font(path, label.words.size * self._points), "parse_math": False, "color": colour}
        look |= {"rotation": 90 * label.turned, "rotation_mode": "anchor"}
        if label.words.halo:
            # An effect turns letters into outlines, so the text itself is written over it.
            halo = Stroke(linewidth=2.4 * self._points, foreground="white", alpha=0.85)
            self._axes.text(x, y, text, path_effects=[halo], zorder=next(self._order), **look)
        self._axes.text(x, y, text, zorder=next(self._order), **look)
        self.written.append((text, path))
        if text.strip():
            self.type_sizes.add(label.words.size * self._points)
