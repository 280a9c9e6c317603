"""Texts along an axis: the room that they need, and how they are kept apart."""

from dataclasses import replace

import numpy as np
from scipy.optimize import isotonic_regression

from prognos_core.figures.saving.chart import Scale, part
from prognos_core.figures.saving.marks import Axis
from prognos_core.figures.saving.words import Label, Words, boxes, overlaps

EDGE, TICK = 6.0, 4.5
_TICK_SIZE = 12.0

type Ticks = list[tuple[float, Words]]


def ticks_of(scale: Scale, most: int) -> Ticks:
    shown = scale.visible and scale.spec.get("showticklabels", True)
    return [(at, Words.read(text, _TICK_SIZE)) for at, text in scale.ticks(most)] if shown else []


def axis_title(scale: Scale, length: float) -> Words:
    return Words.read(part(scale.spec, "title.text")).wrapped(length)


def length_for(scale: Scale, texts: Ticks, spacing: float) -> float:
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


def spread(labels: list[Label]) -> list[Label]:
    """Moved up or down as little as keeps them apart."""
    labels = sorted(labels, key=lambda label: label.y)
    if len(labels) < 2:
        return labels
    heights = np.array([label.words.height for label in labels])
    packed = np.cumsum(heights) - heights / 2
    places = isotonic_regression([label.y for label in labels] - packed).x + packed
    return [replace(label, y=y) for label, y in zip(labels, places, strict=True)]


def thinned(labels: list[Label], log: bool) -> list[Label]:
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


def bottom_labels(axis: Axis, width: float) -> list[Label]:
    """The ticks and then the title, below y = 0. Names lie flat if they can, and otherwise stand."""
    scale = axis.scale
    ticks = ticks_of(scale, int(np.clip(axis.length / 55, 3, 8)))
    labels = [Label(words, axis.at(at), TICK + 3, 0.5) for at, words in ticks]
    if scale.named:
        room = min(np.diff(sorted(label.x for label in labels)), default=axis.length) - 6
        pieces = (word for label in labels for word in label.words.text.split())
        if all(Words.read(word.replace("<", "‹"), _TICK_SIZE).width <= room for word in pieces):
            labels = [replace(label, words=label.words.flat().wrapped(room)) for label in labels]
        else:
            longest = max(130, max(label.words.width for label in labels) / max((room + 6) // 15, 1) * 1.15)
            labels = [replace(one, words=one.words.flat().wrapped(longest), turned=True) for one in labels]
    elif scale.log or "ticktext" in scale.spec or "tickvals" not in scale.spec:
        labels = thinned(labels, scale.log)
    bottom = max((label.box[3] for label in labels), default=2)
    title = Label(axis_title(scale, max(axis.length, 200)), (axis.start + axis.end) / 2, bottom + 4, 0.5)
    return [*labels, title.within(EDGE, width - EDGE)]
