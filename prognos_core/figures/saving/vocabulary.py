"""The part of Plotly that a saved figure shows. Whatever else a figure uses is warned of, which fails the tests."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

SYMBOLS = {
    "circle": "o",
    "square": "s",
    "diamond": "D",
    "triangle-up": "^",
    "triangle-down": "v",
    "triangle-left": "<",
    "triangle-right": ">",
    "x": "X",
    "cross": "P",
    "star": "*",
    "line-ns": "|",
    "line-ew": "_",
}
DASHES = {"solid": "", "dot": "2px,3px", "dash": "9px,5px", "longdash": "15px,6px", "dashdot": "9px,3px,2px,3px"}
TRACES = ("scatter", "bar", "box", "heatmap")

_ANY = ".*"
_FONT = r"font\.(size|color|weight|shadow)"
_BAR = r"colorbar\.(title\.text|tickvals|ticktext)"
_AXIS = r"[xy]axis\d?"
_REFERENCE = r"paper|[xy]\d?"
# Each property, with the values that it may have.
_DRAWN = {
    r"\w+\.(type|name|x|y|xaxis|yaxis|opacity|showlegend|legendgroup|legendgrouptitle\.text)": _ANY,
    r"\w+\.visible": "True|False|legendonly",
    r"(scatter|bar|box)\.marker\.(color|size|opacity|line\.(color|width))": _ANY,
    rf"scatter\.marker\.(colorscale|cmin|cmax|showscale|{_BAR})": _ANY,
    r"scatter\.marker\.symbol": f"({'|'.join(SYMBOLS)})(-open)?",
    rf"scatter\.(mode|text|textposition|text{_FONT}|fillcolor)": _ANY,
    r"scatter\.fill": "tonexty|toself|tozeroy|none",
    r"scatter\.line\.shape": "linear|hv|vh",
    r"(scatter|box|layout\.shapes)\.line\.(color|width)": _ANY,
    r"(scatter|layout\.shapes)\.line\.dash": "|".join([*DASHES, r"[\d.]+px(,[\d.]+px)+"]),
    r"(scatter|bar)\.error_[xy]\.(array|arrayminus|thickness|color)": _ANY,
    r"bar\.(base|orientation)": _ANY,
    r"box\.boxpoints": "all|outliers",
    rf"heatmap\.(z|zmin|zmax|colorscale|showscale|[xy]gap|text|text{_FONT}|{_BAR})": _ANY,
    r"heatmap\.texttemplate": r"%\{(z(:[^}]+)?|text)\}",
    r"layout\.(height|showlegend|bargap|title\.text|legend\.title\.text|margin\.\w+)": _ANY,
    r"layout\.barmode": "overlay|stack|group",
    rf"layout\.{_AXIS}\.(title\.text|range|domain|visible|showgrid|showticklabels|tickvals|ticktext|dtick)": _ANY,
    rf"layout\.{_AXIS}\.labelalias\..*": _ANY,
    rf"layout\.{_AXIS}\.type": "linear|log|category",
    rf"layout\.{_AXIS}\.tickformat": r"\+?,?(\.\d[f%g]|~g|d)?",
    r"layout\.yaxis\.scaleanchor": "x",
    rf"layout\.{_AXIS}\.autorange": "reversed|True|False",
    rf"layout\.{_AXIS}\.rangemode": "tozero|normal",
    r"layout\.shapes\.type": "line|rect",
    r"layout\.shapes\.([xy][01]|layer|fillcolor|opacity)": _ANY,
    r"layout\.(shapes|annotations)\.[xy]ref": _REFERENCE,
    rf"layout\.annotations\.(text|[xy]|[xy]anchor|[xy]shift|a[xy]|showarrow|arrowcolor|arrowwidth|{_FONT})": _ANY,
    # Only where it stands is printed.
    r"layout\.sliders\..*": _ANY,
}
# What serves the pointer, or a window's layout.
_FOR_THE_SCREEN = re.compile(
    r"\w+\.(hover\w*|customdata|meta|ids|uid|(un)?selected|cliponaxis|line\.simplify|error_[xy]\.width)(\..*)?"
    r"|box\.(pointpos|jitter)|.*colorbar\.(orientation|thickness|len\w*|outlinewidth|[xy]\w*|title\.(side|font.*))"
    r"|layout\.(template|dragmode|clickmode|width|autosize|font|legend|\w+_bgcolor)(\..*)?"
    r"|layout\.title\.([xy]\w*|pad\..*)|layout\.annotations\.(align|bgcolor|name)"
    rf"|layout\.{_AXIS}\.(fixedrange|constrain\w*|zeroline|automargin|ticks|ticklen|showline|line(color|width)"
    r"|tick(color|labeloverflow|labelstandoff|angle|font.*)|gridcolor|minorloglabels|title\.standoff)"
)


def _leaves(path: str, value: Any) -> Iterator[tuple[str, Any]]:
    if isinstance(value, Mapping):
        for key, part in value.items():
            yield from _leaves(f"{path}.{key}", part)
    elif isinstance(value, list | tuple) and value and isinstance(value[0], Mapping):
        for part in value:
            yield from _leaves(path, part)
    elif value is not None and not (isinstance(value, list | tuple) and not value):
        yield path, value


def untranslated(traces: list[dict[str, Any]], layout: dict[str, Any]) -> list[str]:
    """The properties, or their values, that would be lost."""
    lost = set()
    parts = [*((trace["type"], trace) for trace in traces), ("layout", layout)]
    known: dict[str, str | None] = {}
    for path, value in (leaf for part in parts for leaf in _leaves(*part)):
        if path not in known:
            drawn = (values for name, values in _DRAWN.items() if re.fullmatch(name, path))
            known[path] = _ANY if _FOR_THE_SCREEN.fullmatch(path) else next(drawn, None)
        if (allowed := known[path]) is None:
            lost.add(path)
        elif allowed != _ANY:
            values = {value} if isinstance(value, str | int | float) else set(value)
            lost |= {f"{path}={each}" for each in values if not re.fullmatch(allowed, str(each))}
    return sorted(lost)
