"""What every analysis gives back."""

import shlex
import textwrap
from collections import UserDict
from collections.abc import Callable, Mapping, MutableMapping
from dataclasses import dataclass, field
from functools import partial
from html import escape
from types import FunctionType
from typing import Any

import pandas as pd
from plotly.graph_objects import Figure

from prognos_core.analyses.glossary import TERM, meaning
from prognos_core.analyses.identifiers import Identifiers
from prognos_core.analyses.titles import readable
from prognos_core.data.cohort import Cohort
from prognos_core.data.cohorts import Cohorts
from prognos_core.data.errors import PrognosError
from prognos_core.data.notebook import notebook_html
from prognos_core.data.sources.source import Upload
from prognos_core.frozen.file import MODEL_FILE, RECALIBRATED_FILE, FrozenModel, load_model
from prognos_core.runtime.settings import Settings

# What an analysis computed, by name: tables, arrays, plain values, and the classes in `store.names`.
Numbers = dict[str, Any]


@dataclass(frozen=True)
class Caption:
    """Plain text. Figures with one `section` share a tab; a table with a section is shown in that tab."""

    title: str
    text: str = ""
    section: str = ""


@dataclass(frozen=True)
class Key:
    """A key number in words: Key("Harrell's C", "0.66", "95% CI 0.58 to 0.74")."""

    label: str
    value: str
    interval: str = ""

    @classmethod
    def of(cls, label: str, text: str) -> Key:
        """From an estimate in words, such as '0.66 (95% CI 0.58 to 0.74)'."""
        value, _, rest = text.partition(" (")
        return cls(label, value, "".join(rest.rsplit(")", 1)))

    @property
    def text(self) -> str:
        return f"{self.label}: {self.value} ({self.interval})." if self.interval else f"{self.label}: {self.value}."


def _glossed(text: str) -> str:
    """As HTML, in which the glossary's terms explain themselves on hover."""
    return "".join(
        f'<abbr title="{escape(meaning(part))}">{escape(part)}</abbr>' if at % 2 else escape(part)
        for at, part in enumerate(TERM.split(text))
    )


@dataclass
class Verdict:
    """What a result says. All of it is plain text, and all but the keys are whole sentences.

    Attributes:
        answer: One line, with its direction. A result that version 0.1.0 saved has its whole verdict here.
        keys: Two to four numbers that bear the answer out.
        cautions: Whatever changes the reading. They are always in view.
        details: Whatever does not. They fold away.
    """

    answer: str
    keys: list[Key] = field(default_factory=list)
    cautions: list[str] = field(default_factory=list)
    details: list[str] = field(default_factory=list)

    def worded(self, say: Callable[[str], str]) -> Verdict:
        """A copy with `say` applied to every text."""
        keys = [Key(say(key.label), say(key.value), say(key.interval)) for key in self.keys]
        return Verdict(say(self.answer), keys, list(map(say, self.cautions)), list(map(say, self.details)))

    @property
    def text(self) -> str:
        """As one paragraph."""
        return " ".join([self.answer, *(key.text for key in self.keys), *self.cautions, *self.details])

    @property
    def lines(self) -> str:
        """For a terminal."""
        keys = textwrap.indent("\n".join(key.text for key in self.keys), "  ")
        return "\n".join(filter(None, [self.answer, keys, *(f"Caution: {c}" for c in self.cautions), *self.details]))

    def _repr_html_(self) -> str:
        """For notebooks and reports."""
        keys = "".join(
            f"<li><span>{_glossed(key.label)}:</span> <b>{escape(key.value)}</b> "
            f"<small>{_glossed(key.interval)}</small></li>"
            for key in self.keys
        )
        parts = [f'<p class="answer"><b>{escape(self.answer)}</b></p>', keys and f'<ul class="keys">{keys}</ul>']
        parts += [f'<p class="caution"><b>Caution:</b> {_glossed(text)}</p>' for text in self.cautions]
        if self.details:
            parts.append(f"<details><summary>Details</summary><p>{_glossed(' '.join(self.details))}</p></details>")
        return f'<div class="verdict tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'


@dataclass(frozen=True)
class Provenance:
    analysis: str = ""
    cohort: str = ""
    cohort_digest: str = ""
    settings: dict[str, Any] = field(default_factory=dict)
    arguments: tuple[str, ...] = ()
    inputs: dict[str, str] = field(default_factory=dict)
    versions: dict[str, str] = field(default_factory=dict)
    created: str = ""

    @property
    def command(self) -> str:
        """The shell command that repeats the result."""
        return shlex.join(["prognos", *self.arguments])


class OnDemand[T](UserDict[str, T]):
    """A value may be given as a function, which is called when the value is first wanted."""

    def __setitem__(self, name: str, value: T | Callable[[], T]) -> None:
        self.data[name] = value  # type: ignore[assignment]

    def __getitem__(self, name: str) -> T:
        if isinstance(value := self.data[name], FunctionType | partial):
            self.data[name] = value()
        return self.data[name]


@dataclass(eq=False, repr=False)
class Result:
    """An analysis's numbers, told in words, tables and figures. A figure is drawn when it is first wanted.

    Attributes:
        verdict: A plain text is taken as its answer.
        methods: What was done, in sentences for a paper, from the real settings.
        shown: A table as a reader sees it, where that is not the table itself.
        files: Further downloads by file name.
        uploads: Small inputs that exist only in memory, such as a pasted signature, which the command needs.
        identifiers: What could name a patient, and so stays out of the HTML report.
        numbers, cohort, settings: What it was told from. A result of version 0.1.0 has no numbers or settings.
        retell: Tells the same numbers of the same cohort under other names.
    """

    verdict: Verdict
    title: str = ""
    methods: str = ""
    citations: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    tables: dict[str, pd.DataFrame] = field(default_factory=dict)
    shown: dict[str, pd.DataFrame] = field(default_factory=dict)
    figures: MutableMapping[str, Any] = field(default_factory=OnDemand)
    table_captions: dict[str, Caption] = field(default_factory=dict)
    figure_captions: dict[str, Caption] = field(default_factory=dict)
    files: MutableMapping[str, Any] = field(default_factory=OnDemand)
    uploads: list[Upload] = field(default_factory=list)
    provenance: Provenance = field(default_factory=Provenance)
    identifiers: Identifiers = field(default_factory=Identifiers)
    numbers: Numbers | None = None
    cohort: Cohort | Cohorts | None = None
    settings: Settings | None = field(default=None, metadata={"stored": False})
    retell: Any = field(default=None, metadata={"stored": False})

    def __post_init__(self) -> None:
        if isinstance(self.verdict, str):
            self.verdict = Verdict(self.verdict)

    @property
    def summary(self) -> str:
        """The verdict as one paragraph of plain text."""
        return self.verdict.text

    def __repr__(self) -> str:
        return f"Result({self.summary!r}, tables={list(self.tables)}, figures={list(self.figures)})"

    def _repr_html_(self) -> str:
        tables = {
            f"tables[{name!r}]: {caption.title}": readable(self.shown.get(name, self.tables[name]))
            for name, caption in self.table_captions.items()
        }
        figures = f"Figures, drawn by figures[NAME]: {', '.join(self.figures) or 'none'}."
        return notebook_html(self.title, [*self.notes, figures], tables, self.verdict._repr_html_())

    @property
    def model(self) -> FrozenModel:
        """The model that `fit` froze; or the one that `external` judged, with the results on its card."""
        return self._model(MODEL_FILE, "Only a result of fit, or of external for a risk model, has one.")

    @property
    def recalibrated(self) -> FrozenModel:
        """The new model that `external` made, with the probabilities of its cohort."""
        return self._model(RECALIBRATED_FILE, "It takes external in one cohort, whose verdict says why there is none.")

    def _model(self, file: str, why: str) -> FrozenModel:
        if file not in self.files:
            raise PrognosError(f"This result has no model. {why}")
        return load_model(Upload(file, self.files[file]))

    def renamed(
        self,
        name: str | None = None,
        event: str | None = None,
        variables: Mapping[str, str] | None = None,
        levels: Mapping[str, Mapping[Any, str]] | None = None,
        units: Mapping[str, str] | None = None,
    ) -> Result:
        """With other names, given as to `Cohort.renamed`. Nothing is computed again."""
        if self.retell is None or self.cohort is None:
            raise PrognosError("This result was saved in words by Prognos 0.1.0. Run it again to rename anything.")
        if isinstance(self.cohort, Cohorts):
            raise PrognosError("This result is of several cohorts. Rename each cohort, and run it again.")
        return self.retell(self.cohort.renamed(name, event, variables, levels, units))

    def add_table(
        self,
        name: str,
        table: pd.DataFrame,
        title: str,
        text: str = "",
        section: str = "",
        shown: pd.DataFrame | None = None,
    ) -> None:
        """The index is not kept: whatever matters must be a column. `table` holds numbers as numbers."""
        kept = table.index.equals(pd.RangeIndex(len(table)))
        self.tables[name] = table.copy(deep=False) if kept else table.reset_index(drop=True)
        self.table_captions[name] = Caption(title, text, section)
        if shown is not None:
            self.shown[name] = shown.reset_index(drop=True)

    def add_figure(self, name: str, draw: Callable[[], Figure], title: str, reading: str, section: str = "") -> None:
        """`reading` says how to read the figure. Its section is its title unless one is given."""
        self.figures[name] = draw
        self.figure_captions[name] = Caption(title, reading, section or title)
