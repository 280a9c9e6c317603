"""The flags that save a result's figures as files."""

import argparse

from prognos_core.data.errors import PrognosError
from prognos_core.figures.saving.style import AUTO, SIZES, FigureStyle, checked_formats, read_numbers


def add_figure_flags(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("figures").add_argument
    add("--figures", metavar="pdf,svg,png", help="also save every figure in these formats, in the folder figures")
    add("--figure-size", choices=[AUTO, *SIZES], help="85, 120 or 175 mm wide, or 16:9 (default: 85 mm where it fits)")
    add("--figure-colours", metavar="COLOURS", help="grey, or a list such as '#000000,#D55E00' in the legend's order")
    add("--figure-times", metavar="FROM,TO", help="the range of every time axis")
    add("--figure-ticks", metavar="STEP", help="the step between its ticks and numbers at risk, or a list of times")


def read_figure_flags(arguments: argparse.Namespace, model_only: bool) -> tuple[tuple[str, ...], FigureStyle]:
    if arguments.figures is None:
        if given := [name for name, value in vars(arguments).items() if name.startswith("figure_") and value]:
            raise PrognosError(f"--{given[0].replace('_', '-')} is for saved figures. Add --figures pdf,svg,png.")
        return (), FigureStyle()
    if model_only:
        raise PrognosError("--figures needs a folder as --out, not a model file.")
    colours, times = arguments.figure_colours or "", read_numbers(arguments.figure_times or "")
    ticks, grey = read_numbers(arguments.figure_ticks or ""), colours in ("grey", "gray")
    return checked_formats(arguments.figures), FigureStyle(
        arguments.figure_size or AUTO,
        time_range=times or None,
        time_ticks=ticks[0] if len(ticks) == 1 else ticks or None,
        colours=[] if grey or not colours else [colour.strip() for colour in colours.split(",")],
        greyscale=grey,
    )
