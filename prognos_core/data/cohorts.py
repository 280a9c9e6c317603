"""Several cohorts side by side. Each keeps its own genes, scale and endpoint."""

import hashlib
import json
import shlex
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property, reduce

import pandas as pd

from prognos_core.data.cohort import Cohort, Origin
from prognos_core.data.errors import PrognosError, counted, some
from prognos_core.data.labels import Labelled
from prognos_core.data.outcome import Survival

# Stands where a cohort's name would: in a result's provenance, and in a workspace.
SEVERAL = "Several cohorts"
MOST_COHORTS = 20


@dataclass(frozen=True, eq=False, repr=False)
class Cohorts(Labelled):
    """A sequence of cohorts with distinct names. `origin` loads them all again."""

    members: tuple[Cohort, ...]
    origin: Origin = field(default_factory=Origin)

    name = SEVERAL

    def __iter__(self) -> Iterator[Cohort]:
        return iter(self.members)

    def __len__(self) -> int:
        return len(self.members)

    def __getitem__(self, at: int) -> Cohort:
        return self.members[at]

    def __repr__(self) -> str:
        return f"Cohorts({self.describe()}: {some(self.names)})"

    @property
    def names(self) -> list[str]:
        return [cohort.name for cohort in self]

    @property
    def patients(self) -> int:
        return sum(map(len, self))

    @cached_property
    def digest(self) -> str:
        """Their names count, since a mapping may go by them."""
        return hashlib.sha256(json.dumps([(cohort.name, cohort.digest) for cohort in self]).encode()).hexdigest()

    @property
    def display_names(self) -> dict[str, str]:
        """Where they differ, the first cohort's."""
        return {key: label for cohort in reversed(self.members) for key, label in cohort.labels.items()}

    @cached_property
    def genes(self) -> pd.Index:
        """Those that every cohort has, in order of name."""
        return reduce(pd.Index.intersection, (cohort.genes for cohort in self)).sort_values()

    @property
    def covariates(self) -> tuple[str, ...]:
        """Those that every cohort has."""
        return tuple(name for name in self[0].covariates if all(name in cohort.covariates for cohort in self))

    @property
    def endpoints(self) -> dict[str, list[str]]:
        """Each endpoint in words, with the names of the cohorts that have it."""
        found: dict[str, list[str]] = {}
        for cohort in self:
            found.setdefault(endpoint(cohort), []).append(cohort.name)
        return found

    def drawn_from(self, cohort: Cohort) -> list[bool]:
        """For each, whether it is that cohort, or a part of that table."""
        split = bool(self.origin.value("--cohort-column"))
        return [each.digest == cohort.digest or (split and each.origin == cohort.origin) for each in self]

    def are_among(self, cohorts: Iterable[Cohort]) -> bool:
        return all(map(any, zip([False] * len(self), *map(self.drawn_from, cohorts), strict=True)))

    def describe(self) -> str:
        return f"{counted(len(self), 'cohort')} with {counted(self.patients, 'patient')}"

    def survival(self) -> list[Survival]:
        """Each cohort's outcome. Refuses a cohort without survival times, or without events."""
        for cohort in self:
            if not isinstance(cohort.outcome, Survival):
                raise PrognosError(
                    f"'{cohort.name}' has no survival outcome. Load it with `time` and `event`, or leave it out."
                )
            if not cohort.outcome.event.any():
                raise PrognosError(
                    f"No patient of '{cohort.name}' has had the event, among {len(cohort):,}. Leave that cohort out, "
                    "widen any subgroup, or check which value of its event column means the event (`event_value`)."
                )
        return [cohort.survival() for cohort in self]

    def time_unit(self) -> str:
        """For whatever puts cohorts on one time axis. Refuses unless they are known to share a unit."""
        units = [outcome.unit for outcome in self.survival()]
        if len(set(units)) > 1 or not (units[0] or self.origin.value("--cohort-column")):
            unknown = [name for name, unit in zip(self.names, units, strict=True) if not unit] or self.names
            raise PrognosError(
                f"The unit of follow-up is not known for {some(map(repr, unknown))}, so times cannot be compared "
                "between cohorts. Load each with `time_unit`."
            )
        return units[0]

    def shared_genes(self, fewest: int) -> pd.Index:
        """`genes`, unless they are too few. The refusal names the cohort that costs most."""
        if len(self.genes) >= fewest:
            return self.genes
        without = {out.name: len(Cohorts(tuple(c for c in self if c is not out)).genes) for out in self}
        costly = max(without, key=without.__getitem__)
        helps = len(self) > 2 and without[costly] > len(self.genes)
        rest = f"Without '{costly}' they share {without[costly]:,}: leave it out, or" if helps else "Please"
        raise PrognosError(
            f"The cohorts share {counted(len(self.genes), 'gene')}, and this needs {fewest:,}. {rest} check that "
            "each names its rows by gene. Probes need a `probe_map`."
        )


def endpoint(cohort: Cohort) -> str:
    if not isinstance(outcome := cohort.outcome, Survival):
        return cohort.predicted() if outcome else "no outcome"
    column = "" if outcome.name.casefold() in ("event", "status") else f" (the column '{outcome.name}')"
    return outcome.endpoint or f"an unnamed event{column}"


def members_of(value: Cohort | Cohorts) -> tuple[Cohort, ...]:
    return value.members if isinstance(value, Cohorts) else (value,)


def _nested(arguments: Sequence[str]) -> Iterator[tuple[str, bool]]:
    """Each word, and whether it is a cohort's own data flags in quotes."""
    for before, word in zip(("", *arguments), arguments, strict=False):
        yield word, before == "--cohort" and word.startswith("--")


def every_word(arguments: Sequence[str]) -> list[str]:
    """A command's words, with those inside each `--cohort` spelled out."""
    return [each for word, nested in _nested(arguments) for each in (shlex.split(word) if nested else [word])]


def with_files_moved(arguments: Sequence[str], place: Callable[[str], str]) -> list[str]:
    """`place` gives a file's new name, and any other word as it is."""
    return [shlex.join(map(place, shlex.split(word))) if nested else place(word) for word, nested in _nested(arguments)]
