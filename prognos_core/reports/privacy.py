"""A report without sample and patient ids. Every report but the patient's own sheet goes through `Withholder`.

An id such as 'GSM123456' is withheld wherever it stands. One such as '17' or 'S1' may as well be a count or a class,
so it is withheld by its place: in a table of patients, a point's label, a note's list, a filter or a file's name.
"""

import html
import re
from collections.abc import Iterable, Sequence
from dataclasses import fields, is_dataclass, replace
from functools import cache
from itertools import pairwise
from pathlib import PurePath, PureWindowsPath
from typing import Any, TypeGuard

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from prognos_core.analyses.identifiers import Identifiers
from prognos_core.analyses.patient.sheet import FACTS
from prognos_core.analyses.result import Provenance, Result
from prognos_core.data.cohorts import every_word
from prognos_core.readers.clinical.subgroups import FEWEST_IN_A_SUBGROUP
from prognos_core.reports.blocks import Command, Picture
from prognos_core.runtime.settings import split_list

WITHHELD = "[withheld]"
# The notes on reading also name rows that never became a sample.
_NAMING_TABLES = {"data_notes", "notes", "expression", FACTS}
_MOST_COHORT_FILES = 8  # with more, there is one for each sample
_WORD = re.compile(r"\d+\.\d+(?!\.?[^\W_])|[^\W_]+")
_ITEM = r"[^\s,;()]+?(?: \([^()]*\))?"
_LIST = re.compile(rf"(?:(?<=: )|(?<=\()){_ITEM}(?:(?:, |; | and ){_ITEM})*?(?: and [\d,]+ more)?(?=\)|\.\s|\.?$)")
_DRAWN_TEXT = re.compile(r"(text|name|label|labels|group|template|customdata|array|vals|args|meta|ids|^[xy])$")
_MORE = re.compile(r" and [\d,]+ more *$")


def _key(text: str) -> tuple[str, ...]:
    """Alike for TCGA-A1-B2, tcga.a1.b2 and TCGA_A1_B2."""
    return tuple(_WORD.findall(text.casefold()))


def _is_telling(name: str) -> bool:
    """Whether no number or short label could be spelt like it."""
    return len(name) >= 4 and (any(map(str.isalpha, name)) or sum(map(str.isdigit, name)) >= 5)


class _Phrases:
    """Finds any of many phrases, as whole words, in a time that does not grow with their number."""

    def __init__(self, phrases: Iterable[str]) -> None:
        self._keys = set(map(_key, phrases)) - {()}
        self._starts = {key[0] for key in self._keys}
        self._lengths = sorted({len(key) for key in self._keys}, reverse=True)

    def withhold(self, text: str) -> str:
        words = list(_WORD.finditer(text))
        key, parts, done = tuple(word[0].casefold() for word in words), [], 0
        for at, word in enumerate(words):
            if word.start() >= done and key[at] in self._starts:
                found = (key[at : at + length] for length in self._lengths)
                if match := next(filter(self._keys.__contains__, found), None):
                    parts += [text[done : word.start()], WITHHELD]
                    done = words[at + len(match) - 1].end()
        return "".join([*parts, text[done:]])


def abridged(command: str) -> str:
    """One withheld file stands for a run of them."""
    return re.sub(rf"( --[\w-]+ '?{re.escape(WITHHELD)}'?)\1+", r"\1 …", command)


def _rules(run: Provenance) -> list[str]:
    words = every_word(run.arguments)
    lists = [value for flag, value in pairwise(words) if flag in ("--where", "--only")]
    return [rule for text in lists for rule in split_list(text)]


def _is_labels(values: Any) -> TypeGuard[Sequence[str]]:
    return isinstance(values, tuple | np.ndarray) and len(values) > 0 and all(isinstance(v, str) for v in values)


class Withholder:
    """`runs` are those that the report mentions, each with what is known of its cohort, or None."""

    def __init__(self, results: Sequence[Result], runs: Sequence[tuple[Provenance, Identifiers | None]] = ()) -> None:
        runs = [*((result.provenance, result.identifiers) for result in results), *runs]
        known = {cohort for _, cohort in runs if cohort}
        self._ids = {name for cohort in known for name in cohort.ids}
        for table in (table for result in results for table in result.tables.values() if "sample" in table):
            self._ids.update(map(str, table["sample"].unique()))
        self._id_columns = {name for cohort in known for name in cohort.id_columns}
        self._id_columns |= {r.cohort.heading(name) for r in results if r.cohort for name in self._id_columns}
        self._id_columns |= {r.cohort.label(name) for r in results if r.cohort for name in self._id_columns}
        self._plain_columns = {_key(name) for cohort in known for name in cohort.plain_columns}
        unlike_words = self._ids - {word for cohort in known for word in cohort.words}
        telling = set(filter(_is_telling, unlike_words))
        self._codes = _Phrases(name for name in unlike_words if re.search(r"[^\W\d]\W?\d|\d\W?[^\W\d]", name))
        self._lettered = _Phrases(name for name in self._ids if name in telling or not name.isdigit())
        phrases = telling | {html.escape(name, quote=False) for name in telling}
        self._phrases = _Phrases(phrases.union(*(self._private_inputs(*run) for run in runs)))
        paths = {name for run, _ in runs for name in run.inputs if PureWindowsPath(name).name not in ("", name)}
        self._paths = re.compile("|".join(map(re.escape, sorted(paths, key=len, reverse=True))) or "(?!)")

    def _private_inputs(self, run: Provenance, cohort: Identifiers | None) -> set[str]:
        """Filters that pick patients, files that are named after them, and a cohort's name that comes from those."""
        few = cohort is not None and 0 < cohort.patients < FEWEST_IN_A_SUBGROUP
        rules = {rule for rule in _rules(run) if few or _key(re.split("[<>=!]", rule)[0]) not in self._plain_columns}
        files = [name for name, digest in run.inputs.items() if digest != "bundled"]
        if cohort is not None and len(files) <= _MOST_COHORT_FILES and not 0 < cohort.patients <= len(files):
            files = [name for name in files if self._lettered.withhold(name) != name]
        stems = {PurePath(name).name.partition(".")[0] for name in files}
        names = {*files, *(PurePath(name).name for name in files), *(stem for stem in stems if stem in run.cohort)}
        # A bare word or number would be withheld from every sentence.
        return rules | {name for name in names if not (name.isalpha() or name.isdigit())}

    def _note(self, note: str) -> str:
        def without(listed: re.Match[str]) -> str:
            items = re.split(", |; | and ", re.sub(r" \([^()]*\)", "", _MORE.sub("", listed[0])))
            return WITHHELD if self._ids.issuperset(item.strip("'") for item in items) else listed[0]

        return self._codes.withhold(_LIST.sub(without, note))

    def notes(self, result: Result) -> list[str]:
        return [self(self._note(note)) for note in result.notes]

    def _are_ids(self, labels: Any) -> TypeGuard[Sequence[str]]:
        return _is_labels(labels) and self._ids.issuperset(map(html.unescape, labels))

    def _figure(self, figure: go.Figure) -> go.Figure:
        """Labels that only hovering shows go first. Where the figure also prints those, they go there too."""
        figure, hovered = go.Figure(figure), set[str]()
        for trace in figure.data:
            if trace.type == "heatmap" and figure.layout.xaxis.showticklabels is False and _is_labels(trace.x):
                trace.x = [f"column {number}" for number in range(1, len(trace.x) + 1)]
            printed = "text" in (getattr(trace, "mode", None) or "text")
            for slot in ("hovertext",) if printed else ("hovertext", "text"):
                if self._are_ids(labels := getattr(trace, slot, None)):
                    hovered.update(labels)
                    trace[slot] = ["A sample"] * len(labels)
        for trace in figure.data:
            if _is_labels(labels := getattr(trace, "text", None)) and hovered.issuperset(labels):
                trace.text = [" "] * len(labels)
        if _is_labels(labels := figure.layout.xaxis.ticktext) and hovered.issuperset(labels):
            figure.update_xaxes(ticktext=[""] * len(labels))
        return go.Figure(
            [self._drawn(part.to_plotly_json()) for part in figure.data], self._drawn(figure.layout.to_plotly_json())
        )

    def _drawn(self, part: Any, key: str = "") -> Any:
        """Plotly's own words, such as a colour's name, stay even if a sample has that name."""
        if isinstance(part, dict):
            return {name: self._drawn(value, name) for name, value in part.items()}
        if isinstance(part, list | tuple) and any(isinstance(each, dict) for each in part):
            return [self._drawn(each, key) for each in part]
        return self(part) if _DRAWN_TEXT.search(key) else part

    def title(self, result: Result) -> str:
        return "One patient" if FACTS in result.tables else result.title

    def printable(self, result: Result) -> dict[str, pd.DataFrame]:
        """As readers see them, the tables that are not about single patients."""
        tables = {}
        for name, table in result.tables.items():
            if name not in _NAMING_TABLES and "sample" not in table:
                seen = result.shown.get(name, table)
                described = {"variable", "level"} <= set(seen)
                tables[name] = seen[~seen["variable"].isin(self._id_columns)] if described else seen
        return tables

    def __call__(self, value: Any) -> Any:
        """A copy without ids, of a report's description or any part of it. The keys of a dict are our own words."""
        match value:
            case str():
                # Only a command needs to say which folder a file was in.
                return self._paths.sub(lambda path: PureWindowsPath(path[0]).name, self._phrases.withhold(value))
            case Command(text):
                return Command(self._phrases.withhold(text))
            case list() | tuple():
                return type(value)(map(self, value))
            case np.ndarray() if value.dtype.kind in "OU":
                return self(value.tolist())
            case dict():
                return {key: self(part) for key, part in value.items()}
            case Picture(title, reading, draw):
                return Picture(self(title), self(reading), cache(lambda: self._figure(draw())))
            case _ if is_dataclass(value) and not isinstance(value, type):
                return replace(value, **{field.name: self(getattr(value, field.name)) for field in fields(value)})
        return value
