"""Typed settings, declared once. The page's form and the command's flags both come from them."""

import csv
import io
import typing
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from difflib import get_close_matches
from functools import cache
from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from prognos_core.data.errors import PrognosError, some
from prognos_core.data.sources.objects import as_source, as_sources
from prognos_core.data.sources.source import Source, Upload, source_digest, source_name


@dataclass(frozen=True)
class Option:
    """One setting as a form or a parser needs it. The fields from `low` on are the hints that `setting` takes."""

    name: str
    title: str
    help: str
    default: Any
    kind: type  # bool, int, float, str, or Upload for a file
    many: bool  # a tuple of values
    optional: bool
    choices: tuple[Any, ...]
    low: float | None = None  # the bounds of a number are inclusive
    high: float | None = None
    main: bool = False  # shown unfolded on the page
    options: Callable[..., Sequence[str]] | None = None  # the values that a given cohort allows, such as its columns
    labels: dict[Any, str] = field(default_factory=dict)  # words for the choices, where the values are terse
    library: Callable[[], dict[str, str]] | None = None  # for a file, the bundled items as {name: title}
    paste: str | None = None  # for a file that may also be pasted, an example of its text
    matrix: bool = False  # the file is an expression matrix, for which a page also offers its other cohorts

    @property
    def flag(self) -> str:
        return "--" + self.name.replace("_", "-")

    def arguments(self, value: Any) -> list[str]:
        """The words that give it this value in a command."""
        if self.kind is bool:
            return [self.flag if value else "--no-" + self.flag[2:]]
        if self.kind is Upload:
            texts = [source_name(source) for source in _listed(value)]
        else:
            texts = ["" if value is None else join_list(_listed(value)) if self.many else str(value)]
        spelled = ([f"{self.flag}={text}"] if text.startswith("-") else [self.flag, text] for text in texts)
        return [word for words in spelled for word in words]


def setting(default: Any, title: str, help: str, **hints: Any) -> Any:
    """Declare a setting. `Option` lists the hints."""
    low, high = hints.get("low"), hints.get("high")
    return Field(default, title=title, description=help, ge=low, le=high, json_schema_extra=hints)


def _members(annotation: Any) -> tuple[Any, ...]:
    return typing.get_args(annotation) if typing.get_origin(annotation) is typing.Union else (annotation,)


def _option(name: str, declared: Any) -> Option:
    members = _members(declared.annotation)
    optional = type(None) in members
    sequence = next((member for member in members if typing.get_origin(member) is tuple), None)
    if sequence:
        members = _members(typing.get_args(sequence)[0])
    choices = typing.get_args(members[0]) if typing.get_origin(members[0]) is Literal else ()
    kind = Upload if Upload in members else type(choices[0]) if choices else members[0]
    words, hints = (declared.title, declared.description), declared.json_schema_extra
    return Option(name, *words, declared.default, kind, bool(sequence), optional, choices, **hints)


def join_list(values: Sequence[object]) -> str:
    """A list as one flag value: commas between, CSV quotes where a value holds a comma."""
    line = io.StringIO()
    csv.writer(line, lineterminator="").writerow(values)
    return line.getvalue()


def split_list(text: str) -> tuple[str, ...]:
    """The inverse of `join_list`."""
    cells = next(csv.reader([text.replace("\r", ",").replace("\n", ",")], skipinitialspace=True), [])
    return tuple(cell.strip() for cell in cells if cell.strip())


class Settings(BaseModel):
    """Base of all settings: immutable, checked on creation, and printable as flags."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False, coerce_numbers_to_str=True, defer_build=True)

    def __init__(self, **values: Any) -> None:
        if unknown := [name for name in values if name not in self.options()]:
            alike = get_close_matches(unknown[0], self.options(), 3) or self.options()
            raise PrognosError(f"There is no setting '{unknown[0]}'. Try {some((f'`{n}`' for n in alike), 40)}.")
        seen: dict[int, Any] = {}
        for name, option in self.options().items():
            if option.kind is Upload and name in values:
                values[name] = as_sources(values[name], name, seen) if option.many else as_source(values[name], name)
            elif option.many and name in values:
                value = values[name]
                values[name] = None if value is None and option.optional else _listed(value)
        try:
            super().__init__(**values)
        except ValidationError as error:
            first = error.errors()[0]
            if isinstance(cause := first.get("ctx", {}).get("error"), PrognosError):
                raise cause from None
            name = str(first["loc"][0])
            raise PrognosError(f"Setting `{name}`: {first['msg']}.", name) from None

    def replace(self, **changes: Any) -> Self:
        return type(self)(**{**dict(self), **changes})

    def idle(self) -> dict[str, str]:
        """The settings that cannot change the result, given the others, each with the reason."""
        return {}

    def without_idle(self) -> Self:
        """For a form, which keeps what was typed into a field that is now greyed out."""
        return self.replace(**{name: self.options()[name].default for name in self.idle()})

    def refuse_idle(self) -> None:
        for name, reason in self.idle().items():
            if getattr(self, name) != self.options()[name].default:
                raise PrognosError(f"`{name}` would have no effect: {reason}. Leave it out.", name)

    @classmethod
    @cache
    def options(cls) -> dict[str, Option]:
        return {name: _option(name, declared) for name, declared in cls.model_fields.items()}

    def arguments(self) -> list[str]:
        """The flags that give these settings. Defaults are left out."""
        changed = ((option, value) for name, value in self if value != (option := self.options()[name]).default)
        return [word for option, value in changed for word in option.arguments(value)]

    def sources(self) -> Iterator[Source]:
        """Every file that these settings name."""
        for name, option in self.options().items():
            if option.kind is Upload:
                yield from _listed(getattr(self, name))

    def digests(self) -> dict[str, str]:
        return {source_name(source): source_digest(source) for source in self.sources()}

    def plain(self) -> dict[str, Any]:
        """The values as JSON can hold them, with files by name."""
        values = dict(self)
        for name, option in self.options().items():
            if option.kind is Upload:
                values[name] = ", ".join(source_name(source) for source in _listed(values[name])) or None
        return values


def _listed(value: Any) -> tuple[Any, ...]:
    """None, one value, or any sequence of them."""
    if isinstance(value, list | tuple | range | set) or getattr(value, "ndim", None):
        return tuple(value)
    return () if value is None else (str(value) if isinstance(value, bool) else value,)
