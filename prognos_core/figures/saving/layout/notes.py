"""The texts inside a plot: those of points and cells, and annotations."""

import re
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from prognos_core.figures.saving.chart import Spec, each, number_text, part
from prognos_core.figures.saving.marks import Axis, cell_colours, fills, path_of, shown_points
from prognos_core.figures.saving.paint import Paint, hue, is_dark
from prognos_core.figures.saving.words import BASE_SIZE, INK, Label, Words, boxes, overlaps
from prognos_core.figures.theme import GREY

ANCHORS = {"left": 0.0, "top": 0.0, "right": 1.0, "bottom": 1.0}
# The screen's grey suits a dark page too, and is too pale for small type on paper.
_PRINTED_GREY = "#5F646C"
# Where else a point's name may go, as steps to the right and down.
_SIDES = ((0, -1), (0, 1), (1, -1), (-1, -1), (1, 1), (-1, 1), (1, 0), (-1, 0))


def _words(text: object, font: Spec, size: float | None = None) -> Words:
    colour = font.get("color", INK)
    colour = _PRINTED_GREY if hue(colour) == GREY else colour
    words = Words.read(text, size or font.get("size", BASE_SIZE), colour, font.get("weight", 400) in (600, 700, "bold"))
    return replace(words, halo="shadow" in font)


def note_words(note: Spec) -> Words:
    return _words(note.get("text"), note.get("font", {}))


def point_words(trace: Spec) -> list[Words]:
    """Empty for a trace that prints no text."""
    if "text" not in trace.get("mode", "") or "text" not in trace:
        return []
    count, font = len(trace["x"]), trace.get("textfont", {})
    looks = zip(each(font.get("size"), count), each(font.get("color", INK), count), strict=True)
    pairs = zip(each(trace["text"], count), looks, strict=False)
    return [_words(text, font | {"color": colour}, size) for text, (size, colour) in pairs]


def _beside(words: Words, place: np.ndarray, side: tuple[int, int], gap: float) -> Label:
    (x, y), (right, down) = place, side
    return Label(words, x + right * (1.5 if down else gap), y + down * gap, (1 - right) / 2, (1 - down) / 2)


def point_labels(trace: Spec, x: Axis, y: Axis, paint: Paint, width: float, free: bool) -> Iterator[list[Label]]:
    """For each text, the places that it may take, the best first. Only if `free` may it leave its side of the point."""
    if not (texts := point_words(trace)):
        return
    (places, shown), count = shown_points(trace, x, y), len(trace["x"])
    marked = "markers" in trace["mode"]
    sizes, ground = each(trace["marker"].get("size", 6) if marked else 0, count), fills(trace, paint, count)
    for at, position in enumerate(each(trace.get("textposition", "middle center"), count)[: len(texts)]):
        if not (shown[at] and (words := texts[at])):
            continue
        side = ("right" in position) - ("left" in position), ("bottom" in position) - ("top" in position)
        if side == (0, 0):
            boxed = marked and ground[at, 3] > 0
            if boxed and paint.greyscale:
                words = replace(words, colour="white" if is_dark(ground[at]) else INK)
            elif marked and paint.greyscale:
                # Another trace paints the ground, which may have turned any grey.
                words = replace(words, colour=INK, halo=True)
            yield [Label(words, places[at, 0], places[at, 1], 0.5, 0.5, room=sizes[at] - 2 if boxed else 0)]
        elif free:
            words, gap = words.wrapped(width), max(sizes[at] / 2 + 2, 6 if not marked else 0)
            yield [_beside(words, places[at], other, gap) for other in dict.fromkeys((side, *_SIDES))]
        else:
            yield [_beside(words.wrapped(width), places[at], side, 0)]


def cell_labels(trace: Spec, x: Axis, y: Axis, paint: Paint) -> Iterator[list[Label]]:
    if not (template := re.fullmatch(r"%\{(z|text):?(.*)\}", trace.get("texttemplate", ""))):
        return
    colours, size = cell_colours(trace, paint), min(part(trace, "textfont.size", 12), 14)
    across, up = x.place(trace["x"]), y.place(trace["y"])
    for (row, column), value in np.ndenumerate(np.array(trace[template[1]], object)):
        if value is not None and value == value:
            text = value if template[1] == "text" else number_text(value, template[2] or "~g")
            words = Words.read(text, size, "white" if is_dark(colours[row, column]) else INK)
            yield [Label(words, across[column], up[row], 0.5, 0.5)]


def free_corner(words: Words, traces: list[Spec], x: Axis, y: Axis, top_first: bool) -> Label | None:
    """A corner of the plot that no curve runs through."""
    curves = [trace for trace in traces if "lines" in trace.get("mode", "") and trace["line"].get("width") != 0]
    paths = [path_of(trace, x, y) for trace in curves]
    steps = [np.hstack([np.minimum(path[:-1], path[1:]), np.maximum(path[:-1], path[1:])]) for path in paths]
    corners = [(0, 1), (1, 0), (1, 1), (0, 0)][:: -1 if top_first else 1]
    for across, down in corners:
        label = Label(words, (x.start + 8, x.end - 2)[across], (y.end + 3, y.start - 5)[down], across, down)
        left, top, right, bottom = label.box
        if not overlaps((left - 2, top - 5, right + 2, bottom + 5), np.vstack([np.zeros((0, 4)), *steps])):
            return label
    return None


def settled(choices: list[list[Label]], taken: list[Label], left: float, right: float) -> list[Label]:
    """Each text in the first of its places that is free. Those that have no choice go first."""
    labels = [places[0] for places in choices if len(places) == 1]
    filled = boxes([*taken, *labels])
    for places in (places for places in choices if len(places) > 1):
        inside = [label for label in places if label.box[0] >= left and label.box[2] <= right]
        labels.append(min(inside or places, key=lambda label: overlaps(label.box, filled)))
        filled = np.vstack([filled, labels[-1].box])
    return labels
