"""Messages name a setting as Python does, `folds` or `folds=4`. Here each interface gets its own spelling."""

import ast
import re
import shlex
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from prognos_core.analyses.catalogue import COMMANDS, load_analysis
from prognos_core.analyses.result import Caption, Result
from prognos_core.readers.settings import DataSettings
from prognos_core.readers.several.settings import SeveralSettings
from prognos_core.runtime.settings import Option, Settings, setting

# What stands in quotes is the user's own text. It is matched only to be passed over.
_QUOTED = r"(?<!\w)'.*?'(?!\w)"
_VALUE = r"""(?:'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*"|[^`'"])+"""
_REFERENCE = re.compile(rf"{_QUOTED}|`([a-z_]+)(?:=({_VALUE}))?`")
_MESSAGE_COLUMNS = ("message", "finding")


class LaunchSettings(Settings):
    """These are given where Prognos is started, so the dashboard has no field for them."""

    jobs: int | None = setting(None, "Processes", "How many processes to use.")
    scheduler: str | None = setting(None, "Scheduler", "The address of a Dask scheduler.")


def spelled(message: object, analysis: str, spell: Callable[[Option, Any], str]) -> str:
    """The message with `spell(option, value)` for each reference. The value is `...` where none is given."""
    options = LaunchSettings.options() | DataSettings.options() | SeveralSettings.options()
    if analysis in COMMANDS:
        options |= load_analysis(analysis).settings.options()

    def one(reference: re.Match[str]) -> str:
        name, text = reference.groups()
        if name not in options:
            return reference[0]
        try:
            value = ast.literal_eval(text or "...")
        except ValueError, SyntaxError:
            value = text
        return spell(options[name], value)

    return _REFERENCE.sub(one, str(message))


def flag(option: Option, value: Any) -> str:
    return option.flag if value is ... else shlex.join(option.arguments(value))


def command_words(message: object, analysis: str = "") -> str:
    return spelled(message, analysis, flag)


def titled(option: Option, value: Any) -> str:
    """As a form labels the setting and its choices."""
    if option.name in LaunchSettings.options():
        return flag(option, value)
    values = value if isinstance(value, tuple | list) else [value]
    labels = {True: "on", False: "off"} if option.kind is bool else {None: "none"} | option.labels
    chosen = "" if value is ... else ": " + ", ".join(str(labels.get(each, each)) for each in values)
    return f"“{option.title}{chosen}”"


def report_words(message: object, analysis: str = "") -> str:
    """A report's reader may never have seen a command."""
    return spelled(message, analysis, titled)


def reworded(result: Result, words: Callable[[object, str], str] = command_words) -> Result:
    """A copy whose verdict, notes, captions and tables of messages are in an interface's words."""

    def say(text: object) -> str:
        return words(text, result.provenance.analysis)

    def captions(named: dict[str, Caption]) -> dict[str, Caption]:
        return {name: replace(caption, text=say(caption.text)) for name, caption in named.items()}

    def tables(named: dict[str, Any]) -> dict[str, Any]:
        worded = dict(named)
        for name, table in named.items():
            if columns := {c: table[c].map(say, na_action="ignore") for c in _MESSAGE_COLUMNS if c in table}:
                worded[name] = table.assign(**columns)
        return worded

    return replace(
        result,
        verdict=result.verdict.worded(say),
        notes=list(map(say, result.notes)),
        tables=tables(result.tables),
        shown=tables(result.shown),
        table_captions=captions(result.table_captions),
        figure_captions=captions(result.figure_captions),
    )
