"""Colours as they are printed: the figure's own, the user's, or greys."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from matplotlib.colors import to_rgba

from prognos_core.figures.theme import GREY, PALETTE

type Colour = tuple[float, float, float, float]
CLEAR: Colour = (0, 0, 0, 0)
_LUMINANCE = np.array([0.3, 0.59, 0.11])


def rgba(colour: Any) -> Colour:
    if isinstance(colour, str) and colour.startswith("rgb"):
        red, green, blue, *opacity = map(float, re.findall(r"[\d.]+", colour))
        return red / 255, green / 255, blue / 255, opacity[0] if opacity else 1.0
    return to_rgba(colour)


def hue(colour: Any) -> str:
    """Alike for a line and its translucent band."""
    return "#" + bytes(round(255 * part) for part in rgba(colour)[:3]).hex().upper()


def is_dark(colour: Any) -> bool:
    return bool(colour[3] * (1 - _LUMINANCE @ colour[:3]) > 0.55)


def greys(hues: Iterable[str]) -> dict[str, str]:
    """As far apart as they can be. What is grey already stays the palest."""
    coloured = [each for each in dict.fromkeys(hues) if each != GREY]
    levels = np.linspace(0, 0.5 if GREY in hues or len(coloured) < 3 else 0.72, len(coloured))
    if len(coloured) == 1:
        levels += 0.15
    return {GREY: "#ABABAB"} | {each: hue((level,) * 3) for each, level in zip(coloured, levels, strict=True)}


class Paint:
    """`swaps` gives a hue in place of another."""

    def __init__(self, swaps: Mapping[str, str], greyscale: bool) -> None:
        self.swaps, self.greyscale = swaps, greyscale

    def __call__(self, colour: Any, opacity: float = 1.0) -> Colour:
        red, green, blue, own = rgba(colour)
        if swapped := self.swaps.get(hue(colour)):
            red, green, blue, _ = rgba(swapped)
        elif self.greyscale:
            # Red and blue are about as light as each other, and mean opposite things.
            red = green = blue = float(np.clip(_LUMINANCE @ (red, green, blue) - 0.3 * (red - blue), 0, 1))
        return red, green, blue, own * opacity

    def scaled(self, values: np.ndarray, scale: Any, low: float, high: float) -> np.ndarray:
        """A colour for each value, from one of Plotly's colour scales."""
        scale = scale or [[0, "#FFFFFF"], [1, PALETTE[0]]]
        stops, colours = [stop for stop, _ in scale], np.array([self(colour) for _, colour in scale])
        if self.greyscale and len(set(stops)) == len(stops) > 2:
            stops, colours = [0, 1], np.array([[0.97, 0.97, 0.97, 1], [0.1, 0.1, 0.1, 1]])
        shares = np.clip((values - low) / (high - low or 1), 0, 1)
        mixed = np.stack([np.interp(shares, stops, channel) for channel in colours.T], axis=-1)
        return np.where(np.isnan(shares)[..., None], CLEAR, mixed)
