"""Flags from declared settings, and settings from parsed flags."""

import argparse
from typing import Any

from prognos_core.data.errors import PrognosError
from prognos_core.data.sources.source import Upload
from prognos_core.reports.wording import command_words
from prognos_core.runtime.settings import Option, Settings, join_list, split_list


class _Once(argparse.Action):
    """Left to itself, argparse lets a second value replace the first."""

    def __call__(self, parser: argparse.ArgumentParser, namespace: Any, value: Any, flag: str | None = None) -> None:
        if getattr(namespace, self.dest, value) != value:
            raise PrognosError(f"{flag} takes one value, and was given two. Run the command once for each.")
        setattr(namespace, self.dest, value)


def _help(option: Option, command: str) -> str:
    text = command_words(option.help, command)
    if option.choices or option.library:
        names = option.choices or tuple(option.library() if option.library else ())
        text += f" {'Choices' if option.choices else 'Bundled'}: {', '.join(map(str, names))}."
    if option.default not in (None, (), "") and option.kind is not bool:
        text += f" Default: {join_list(option.default) if option.many else option.default}."
    return text.replace("%", "%%")


def add_flags(parser: argparse.ArgumentParser, title: str, settings: type[Settings], command: str) -> None:
    """Values stay text here: the settings check and convert them."""
    group = parser.add_argument_group(title)
    for option in settings.options().values():
        how: dict[str, Any]
        if option.kind is bool:
            how = {"action": argparse.BooleanOptionalAction}
        elif option.kind is Upload:
            how = {"metavar": "FILE"} | ({"action": "extend", "nargs": "+"} if option.many else {"action": _Once})
        elif option.many:
            how = {"metavar": "A,B", "action": "append", "type": split_list}
        else:
            how = {"metavar": {int: "N", float: "X"}.get(option.kind, "TEXT"), "action": _Once}
        group.add_argument(option.flag, help=_help(option, command), default=argparse.SUPPRESS, **how)


def read_flags[S: Settings](arguments: argparse.Namespace, settings: type[S]) -> S:
    values = {}
    for name, option in settings.options().items():
        if name in arguments:
            value = getattr(arguments, name)
            if option.many:
                value = tuple(value) if option.kind is Upload else sum(value, ())
            values[name] = None if value == "" and option.optional else value
    return settings(**values)
