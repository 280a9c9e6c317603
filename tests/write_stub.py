"""Writes prognos_core/__init__.pyi, so that editors and type checkers see the keywords that Python does."""

import inspect
from collections.abc import Sequence
from pathlib import Path
from types import NoneType, UnionType
from typing import Literal, Union, get_args, get_origin

import prognos_core
from prognos_core.runtime.settings import Settings

STUB = Path(prognos_core.__file__).with_suffix(".pyi")
HEAD = """\
# Written by `make stub` from the settings. Do not edit.
from collections.abc import Sequence
from typing import Any, Literal

from prognos_core.runtime.settings import Settings
from prognos_core.store.cohort_file import Several"""


def spelled(hint):
    """Alike on every version of Python."""
    if get_origin(hint) in (Union, UnionType):
        return " | ".join(map(spelled, get_args(hint)))
    if get_origin(hint) is Literal:
        return f"Literal{list(get_args(hint))}"
    if get_origin(hint) is Sequence:
        return f"Sequence[{spelled(get_args(hint)[0])}]"
    if hint is NoneType:
        return "None"
    return "Settings" if isinstance(hint, type) and issubclass(hint, Settings) else hint.__name__


def definition(function):
    signature = inspect.signature(function)
    lines = [""]
    for each in signature.parameters.values():
        star = "*, " if each.kind == each.KEYWORD_ONLY and "*, " not in "".join(lines) else ""
        default = "" if each.default is each.empty else f" = {each.default!r}"
        part = f"{star}{each.name}: {spelled(each.annotation)}{default},"
        lines[-1:] = [f"{lines[-1]} {part}"] if len(lines[-1] + part) < 115 else [lines[-1], f" {part}"]
    parameters = "".join(f"   {line}\n" for line in lines if line)
    about = function.__doc__.partition("\n")[0]
    return f'def {function.__name__}(\n{parameters}) -> {spelled(signature.return_annotation)}:\n    """{about}"""\n'


def stub():
    imports, functions = [], []
    for name in [*sorted(prognos_core.__all__), "__version__"]:
        value = getattr(prognos_core, name)
        if getattr(value, "__module__", None) != "prognos_core":
            imports.append(f"from {getattr(value, '__module__', 'prognos_core.version')} import {name} as {name}")
        else:
            functions.append(definition(value))
    return "\n".join([HEAD, *imports, "", *functions])


if __name__ == "__main__":
    STUB.write_text(stub(), "utf-8")
