"""A group of patients: expression, clinical data and outcome, row for row."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import wraps
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd
from xxhash import xxh3_128

from prognos_core.data.errors import PrognosError, counted, some
from prognos_core.data.labels import Labelled, label_key, level_text
from prognos_core.data.notebook import notebook_html
from prognos_core.data.outcome import Classes, Outcome, Survival

# The rules that prepare expression today. Version 2 corrects logged counts, knows z-scores and Ct, and drops controls.
RULES = 2
# A part that is None is left out, so that a new one does not make saved results stale.
_IN_DIGEST = {
    "survival": ("time", "event", "horizon", "unit", "entry", "causes", "patients", "strata"),
    "classes": ("labels", "positive", "patients", "strata"),
}


@dataclass(frozen=True)
class Note:
    """One repair, exclusion or decision made while reading."""

    topic: str
    message: str
    count: int = 0


@dataclass(frozen=True)
class FlowStep:
    """One step of the patient flow: how many were excluded, why, and how many remain."""

    reason: str
    excluded: int
    remaining: int


@dataclass(frozen=True)
class Preparation:
    """What was done to each sample, so that a new one can be treated alike."""

    scale: str = "log"  # of the file: log, linear, counts, log-counts or ct
    collapse: str = "median"
    probe_genes: dict[str, str] = field(default_factory=dict)  # row id in the file -> gene; "" drops it
    chosen_rows: dict[str, str] = field(default_factory=dict)  # gene -> its row of the highest mean
    recognised: str = ""  # the scale that the file looked like, which the user may have overridden
    strand: str = "unstranded"  # the column of STAR counts
    measure: str = ""  # the layer or kind of column that the user chose
    rules: int = 1  # the version of the rules for scales and control rows; files of release 0.1.0 name none


@dataclass(frozen=True)
class Origin:
    """How to load the cohort again: the command's data flags, and each file's SHA-256."""

    arguments: tuple[str, ...] = ()
    digests: dict[str, str] = field(default_factory=dict)
    credit: str = ""

    def value(self, flag: str) -> str:
        """What follows a flag; empty if it was not given."""
        return self.arguments[self.arguments.index(flag) + 1] if flag in self.arguments else ""


def _levels(clinical: pd.DataFrame) -> list[tuple[list[str], bool]]:
    return [(list(kind.categories), kind.ordered) for kind in clinical.dtypes if isinstance(kind, pd.CategoricalDtype)]


def _same_matrix(a: pd.DataFrame, b: pd.DataFrame) -> bool:
    if not (a.index.equals(b.index) and a.columns.equals(b.columns)):
        return False
    first, second = a.to_numpy(), b.to_numpy()
    return first.__array_interface__ == second.__array_interface__ or a.equals(b)


class _Memo:
    """Its shallow copy of the matrix costs no memory, and pandas leaves it as it was when the cohort's is edited."""

    def __init__(self, cohort: Cohort) -> None:
        self._expression, self._clinical = cohort.expression.copy(deep=False), cohort.clinical.copy()
        self.found: dict[Any, Any] = {}

    def holds_for(self, cohort: Cohort) -> bool:
        same = self._clinical.equals(cohort.clinical) and _levels(self._clinical) == _levels(cohort.clinical)
        return same and _same_matrix(self._expression, cohort.expression)


_memos: WeakKeyDictionary[Cohort, _Memo] = WeakKeyDictionary()


def remembered[T](find: Callable[[Cohort], T]) -> Callable[[Cohort], T]:
    """Keeps a function's answer in the cohort's `memo`, under the function."""

    @wraps(find)
    def answer(cohort: Cohort) -> T:
        if answer not in (memo := cohort.memo):
            memo[answer] = find(cohort)
        return memo[answer]

    return answer


@dataclass(frozen=True, eq=False, repr=False)
class Cohort(Labelled):
    """Patients in rows, in both tables and the outcome.

    Attributes:
        expression: Samples by genes, float64, on a log scale, NaN for gaps. May have no columns.
        clinical: The same index. Each column is float64 or categorical with text levels.
        covariates: The clinical columns that models may use.
        labels: What readers see of clinical columns' names, levels and units. `renamed` sets them.
        doubts: For a clinical column with cells in doubt, what to ask before it is used. Those cells are empty.
        whole: Each gene's mean, sd and count before any sample was left out; None if none was.
    """

    name: str
    expression: pd.DataFrame
    clinical: pd.DataFrame
    outcome: Outcome | None = None
    covariates: tuple[str, ...] = ()
    notes: tuple[Note, ...] = ()
    flow: tuple[FlowStep, ...] = ()
    preparation: Preparation = field(default_factory=Preparation)
    origin: Origin = field(default_factory=Origin)
    whole: pd.DataFrame | None = None
    doubts: dict[str, str] = field(default_factory=dict)
    labels: dict[str, str] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.expression)

    def __repr__(self) -> str:
        return f"Cohort({self.name!r}: {self.describe()})"

    def _repr_html_(self) -> str:
        columns = {"type": self.clinical.dtypes.astype(str), "missing": self.clinical.isna().sum()}
        tables = {
            "Clinical columns": pd.DataFrame(columns).reset_index(names="column"),
            "Patient flow": pd.DataFrame(self.flow),
            "How the data were read": pd.DataFrame(self.notes),
        }
        covariates = f"Covariates: {some(map(self.label, self.covariates), 20) or 'none'}."
        return notebook_html(self.name, [f"{self.describe()}.", covariates, *self.doubts.values()], tables)

    @property
    def samples(self) -> pd.Index:
        return self.expression.index

    @property
    def genes(self) -> pd.Index:
        return self.expression.columns

    @property
    def memo(self) -> dict[Any, Any]:
        """For what is slow to find out about these patients. It is emptied when a table has been edited in place."""
        if self not in _memos or not _memos[self].holds_for(self):
            _memos[self] = _Memo(self)
        return _memos[self].found

    @property
    @remembered
    def digest(self) -> str:
        """A hash of what can change a number. The names of the cohort, its event and its variables cannot."""
        # It guards against a slip, not a forger, and SHA-256 can take longer than the analysis.
        digest = xxh3_128()
        values = self.expression.to_numpy().T
        for first in range(0, len(values), 100):
            digest.update(values[first : first + 100].tobytes())
        parts = [
            list(self.samples),
            self.genes.tolist(),
            self.clinical.to_csv(lineterminator="\n"),
            _levels(self.clinical),
            self.covariates,
        ]
        names = _IN_DIGEST[self.outcome.kind] if self.outcome is not None else ()
        values = {name: getattr(self.outcome, name) for name in names} | {"whole": self.whole}
        parts += [(name, np.asarray(value).tolist()) for name, value in values.items() if value is not None]
        digest.update(json.dumps(parts).encode())
        return digest.hexdigest()

    def renamed(
        self,
        name: str | None = None,
        event: str | None = None,
        variables: Mapping[str, str] | None = None,
        levels: Mapping[str, Mapping[Any, str]] | None = None,
        units: Mapping[str, str] | None = None,
    ) -> Cohort:
        """With other names for readers. Columns and values keep their own, by which settings and models know them.

        As in `variables={"er": "ER"}, levels={"er": {0: "negative", 1: "positive"}}, units={"age": "years"}`.
        An empty text takes a name away.
        """
        given: list[tuple[str, str | None, str]] = [(column, None, text) for column, text in (variables or {}).items()]
        given += [(column, "", text) for column, text in (units or {}).items()]
        given += [(column, level_text(v), text) for column, of in (levels or {}).items() for v, text in of.items()]
        labels = dict(self.labels)
        for column, level, text in given:
            own = str(self._named(column).name)
            labels[label_key(own, level)] = text = " ".join(text.split())
            if text in ("", own if level is None else level):
                del labels[label_key(own, level)]
        outcome = replace(self.survival(), name=event) if event else self.outcome
        named = replace(self, name=name or self.name, outcome=outcome, labels=labels)
        for column in levels or ():
            values = self.groups(column)
            seen = pd.Index([named.level(str(values.name), level) for level in values.cat.categories])
            if seen.has_duplicates:
                raise PrognosError(
                    f"Two levels of '{values.name}' would be called {some(seen[seen.duplicated()])}. "
                    "Give each its own name."
                )
        return named

    def seen(self, values: pd.Series) -> pd.Series:
        """A clinical column, or part of one, under the names that readers see of it and of its levels."""
        name = str(values.name)
        if any(key not in (name, label_key(name, "")) for key in self.labels_of(name)):
            values = values.astype("category").cat.rename_categories(lambda level: self.level(name, level))
        return values.rename(self.heading(name))

    def outcome_words(self) -> str:
        if isinstance(classes := self.outcome, Classes):
            seen = {self.level(classes.name, level): (classes.labels == level).sum() for level in classes.levels}
            counts = (f"{count} {'coded ' if level[:1].isdigit() else ''}{level}" for level, count in seen.items())
            return f"{self.label(classes.name)}: {some(counts)}"
        return self.outcome.describe() if self.outcome else "no outcome"

    def describe(self) -> str:
        return f"{counted(len(self), 'patient')}, {counted(len(self.genes), 'gene')}, {self.outcome_words()}"

    def take(self, rows: np.ndarray) -> Cohort:
        """The patients at these positions, or under this mask."""
        return replace(
            self,
            expression=self.expression.iloc[rows],
            clinical=self.clinical.iloc[rows],
            outcome=self.outcome and self.outcome[rows],
        )

    def column(self, name: str) -> pd.Series:
        """A clinical column, by a name that the user gave, in any case. Refuses one that is in doubt."""
        values = self._named(name)
        if question := self.doubts.get(str(values.name)):
            raise PrognosError(question)
        return values

    def _named(self, name: str) -> pd.Series:
        if len(alike := [column for column in self.clinical if column.casefold() == name.casefold()]) == 1:
            name = alike[0]
        if name not in self.clinical:
            raise PrognosError(
                f"The clinical table has no column '{name}'. It has: {some(self.clinical, 12) or 'none'}."
            )
        return self.clinical[name]

    def groups(self, name: str) -> pd.Series:
        """A clinical column as categories with text levels, so that 1.0 reads as '1'."""
        values = self._named(name).astype("category").cat.remove_unused_categories()
        return values.cat.rename_categories(level_text)

    def features(self) -> pd.DataFrame:
        """The `X` that estimators take: genes, then covariates. The matrix is not copied."""
        features = self.expression.copy(deep=False)
        # A staining score and a gene can share a name, such as PGR.
        if features.columns.isin(self.covariates).any():
            features.columns = [f"{gene} (gene)" if gene in self.covariates else gene for gene in features]
        for name in self.covariates:
            features[name] = self.clinical[name]
        return features

    def survival(self) -> Survival:
        if not isinstance(self.outcome, Survival):
            raise PrognosError("This needs a survival outcome. Choose `time` and `event`.")
        return self.outcome

    def target(self) -> Outcome:
        """The outcome as models predict it, with a horizon that every split of these patients shares."""
        if self.outcome is None:
            raise PrognosError("This needs an outcome. Choose `time` and `event`, or `label`.")
        return self.outcome.pinned().for_risk()

    def predicted(self) -> str:
        if isinstance(classes := self.outcome, Classes):
            return f"{self.label(classes.name)} = {self.level(classes.name, classes.positive)}"
        return self.outcome.predicted() if self.outcome else "the outcome"


def gene_table(X: pd.DataFrame, clinical: Sequence[str]) -> pd.DataFrame:
    """The columns that are not clinical. Deleting from a shallow copy spares the copy that selecting would make."""
    if set(X.columns[(count := X.shape[1] - len(clinical)) :]) == set(clinical):
        return X.iloc[:, :count]
    genes = X.copy(deep=False)
    for name in reversed(clinical):
        genes[name] = False  # its own block first: pandas would split an all-float table into one block per gene
        del genes[name]
    return genes
