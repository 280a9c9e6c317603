"""What a user may choose about a saved figure, and the sizes of paper."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from math import inf, isfinite
from numbers import Real

from prognos_core.data.errors import PrognosError

FORMATS = ("pdf", "svg", "png")
MOST_TICKS = 25
_POINTS_PER_MM = 72 / 25.4


@dataclass(frozen=True)
class Paper:
    """Lengths are in points. Without a `height`, the figure is as tall as its content needs."""

    title: str
    width: float
    type_size: float
    height: float | None = None
    dots_per_inch: int = 600


SIZES = {
    "single": Paper("One column, 85 mm", 85 * _POINTS_PER_MM, 7.5),
    "medium": Paper("One and a half, 120 mm", 120 * _POINTS_PER_MM, 8),
    "double": Paper("Two columns, 175 mm", 175 * _POINTS_PER_MM, 8.5),
    "slide": Paper("Slide, 16:9", 960, 22, 540, 144),
}
AUTO = "auto"


@dataclass(frozen=True)
class FigureStyle:
    """Whatever is None stays as the figure has it.

    Attributes:
        size: single, medium, double or slide. `auto` is one column if the figure is at ease there, or else two.
        title, x_title, y_title: Plain text.
        time_range, time_ticks: For figures whose x axis is time; others ignore them. The ticks are a list, or the
            step between them. The numbers at risk follow.
        x_range, y_range: The ends of an axis of numbers. A percentage is given as a share of 1.
        colours: Such as '#0072B2', in the order of the legend or by its names.
        greyscale: Greys, with dashes and symbols to tell them apart.
        columns: How many panels stand side by side.
    """

    size: str = AUTO
    title: str = ""
    x_title: str | None = None
    y_title: str | None = None
    time_range: Sequence[float] | None = None
    time_ticks: float | Sequence[float] | None = None
    x_range: Sequence[float] | None = None
    y_range: Sequence[float] | None = None
    colours: Sequence[str] | Mapping[str, str] = ()
    greyscale: bool = False
    columns: int = 2

    def __post_init__(self) -> None:
        if self.size not in (AUTO, *SIZES):
            raise PrognosError(f"A figure has no size '{self.size}'. Choose from {', '.join([AUTO, *SIZES])}.")
        for name, ends in (("time", self.time_range), ("x axis", self.x_range), ("y axis", self.y_range)):
            if ends is not None and not (len(ends) == 2 and all(map(isfinite, ends)) and ends[0] < ends[1]):
                raise PrognosError(f"The range of the {name} must be two numbers, the smaller one first.")
        if self.time_range is not None and self.time_range[0] < 0:
            raise PrognosError("The range of the time cannot start before 0.")
        if self.time_ticks is not None:
            ticks = list(self.time_ticks) if isinstance(self.time_ticks, Iterable) else [self.time_ticks]
            if not (all(isinstance(tick, Real) and 0 <= float(tick) < inf for tick in ticks) and any(ticks)):
                raise PrognosError("The ticks of the time must be a step above 0, or a list of times from 0 on.")
        for colour in self.colours.values() if isinstance(self.colours, Mapping) else self.colours:
            if not re.fullmatch(r"#[0-9a-fA-F]{6}", str(colour)):
                raise PrognosError(f"'{colour}' is not a colour. Give a list of colours such as '#0072B2'.")
        if not 1 <= self.columns <= 4:
            raise PrognosError("Panels stand in 1 to 4 columns.")


def checked_formats(formats: str | Sequence[str]) -> tuple[str, ...]:
    """From a list, or a text such as 'pdf,svg'."""
    names = [name.strip().lower() for name in (formats.split(",") if isinstance(formats, str) else formats)]
    if unknown := [name for name in names if name not in FORMATS]:
        raise PrognosError(f"A figure cannot be saved as '{unknown[0]}'. Choose from {', '.join(FORMATS)}.")
    return tuple(dict.fromkeys(names))


def read_numbers(text: str) -> tuple[float, ...]:
    """From a text such as '0, 12, 24'."""
    try:
        return tuple(map(float, text.replace(",", " ").split()))
    except ValueError:
        raise PrognosError(f"'{text}' is not a number, or a list of numbers such as 0, 12, 24.") from None
