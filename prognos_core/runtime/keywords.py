"""A Python function's signature and help, made from the settings that it takes as keywords."""

import inspect
import textwrap
from collections.abc import Callable, Sequence
from typing import Any, Literal

from prognos_core.data.sources.source import Upload
from prognos_core.runtime.settings import Option, Settings

_RUNNING = {
    "settings": "The same keywords as one object. Those that are given beside it win.",
    "jobs": "The most processes to use. It changes no number.",
    "scheduler": "The address of a Dask scheduler to compute on.",
}


def _annotation(option: Option) -> Any:
    if option.kind not in (bool, int, float, str) or option.name == "models":
        return Any  # these take objects of other libraries too
    one: Any = Literal[option.choices] if option.choices else option.kind
    kind = one | Sequence[one] if option.many else one
    return kind | None if option.optional else kind


def _help(option: Option) -> str:
    words = [option.help]
    if option.kind is Upload:
        words.append(
            "A path or a Python object" + (f", or one of: {', '.join(option.library())}." if option.library else ".")
        )
    return " ".join(words)


def with_keywords(call: Callable[..., Any], name: str, settings: type[Settings], about: str) -> Callable[..., Any]:
    """`call` as a plain function whose `**values` are spelled out, for `help`, `inspect` and completion."""

    def function(*arguments: Any, **values: Any) -> Any:
        return call(*arguments, **values)

    general, options = inspect.signature(call), settings.options()
    own = [each for each in general.parameters.values() if each.kind != each.VAR_KEYWORD]
    own = [each.replace(annotation=settings | None) if each.name == "settings" else each for each in own]
    keywords = [
        inspect.Parameter(key, inspect.Parameter.KEYWORD_ONLY, default=option.default, annotation=_annotation(option))
        for key, option in options.items()
    ]
    helps = {key: _help(option) for key, option in options.items()}
    helps |= {key: text for key, text in _RUNNING.items() if key in general.parameters}
    lines = [
        textwrap.fill(f"{key}: {text}", 100, initial_indent="    ", subsequent_indent="        ")
        for key, text in helps.items()
    ]
    function.__name__ = function.__qualname__ = name
    function.__module__ = "prognos_core"
    function.__doc__ = "\n".join([about, "", "Args:", *lines])
    parameters = sorted([*keywords, *own], key=lambda each: each.kind)
    vars(function).update(vars(call), __signature__=general.replace(parameters=parameters))
    return function
