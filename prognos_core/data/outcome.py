"""What happened to the patients: survival or a class."""

from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np
import pandas as pd

from prognos_core.data.errors import PrognosError, counted, some
from prognos_core.data.event_names import endpoint_words, event_noun, with_endpoint

DAYS_IN = {"days": 1.0, "weeks": 7.0, "months": 365.25 / 12, "years": 365.25}


def time_digits(time: float) -> int:
    """The significant digits that a reader needs of a measured time: 8.9, 59.3, 593 and 1826."""
    return 2 if time < 10 else 3 if time < 1000 else 4


def round_time(time: float) -> float:
    return float(f"{time:.{time_digits(time)}g}")


def default_horizon(time: np.ndarray, event: np.ndarray, unit: str = "") -> float:
    """A round time near the 70th percentile of the event times, inside follow-up."""
    last = float(np.max(time))
    target = float(np.quantile(time[event] if event.any() else time, 0.7))
    if target <= 0:
        return last / 2
    decimal = 10.0 ** np.floor(np.log10(target)) * np.array([1, 1.5, 2, 2.5, 3, 4, 5, 6, 7, 8, 9, 10])
    year = DAYS_IN["years"] / DAYS_IN[unit] if unit in ("days", "months", "years") else 0.0
    calendar = year * np.array([0.5, 1, 1.5, 2, 3, 4, 5, 6, 7, 8, 10, 15, 20])
    for grid in (np.round(calendar) if unit == "days" else calendar, decimal):
        near = grid[(grid < last) & (grid > target / 1.3) & (grid < target * 1.3)]
        if near.size:
            return float(f"{near[np.argmin(np.abs(near - target))]:.6g}")
    earlier = time[time < last]
    return min(target, float(earlier.max())) if earlier.size else target


def _event_and_time(y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Cast blindly, (time, event) or a status of 1 and 2 would make every patient an event."""
    parts = [y[name] for name in y.dtype.names or ()]
    if len(parts) != 2 or not (parts[0].dtype == bool or np.isin(parts[0], (0, 1)).all()):
        raise PrognosError(
            f"y has the fields {some(y.dtype.names or ())}. It needs the event (True/False or 1/0), then the time."
        )
    if parts[1].dtype.kind not in "fiu" or not (np.isfinite(parts[1]) & (parts[1] >= 0)).all():
        raise PrognosError("Each time in y must be a number from 0 up. Leave out the patients who have none.")
    return parts[0].astype(bool), parts[1].astype(float)


@dataclass(frozen=True, eq=False, kw_only=True)
class Outcome:
    """One value per sample, in the cohort's row order. It is passed whole, and `outcome[rows]` keeps every part.

    Attributes:
        patients: Whose each sample is. None until repeat samples have been looked for.
        strata: Groups that each have a baseline risk of their own.
    """

    patients: np.ndarray | None = None
    strata: np.ndarray | None = None

    kind: ClassVar[str]
    metric: ClassVar[str]  # by which models are ranked
    regression: ClassVar[str]
    ratio: ClassVar[str]

    if TYPE_CHECKING:
        # Both kinds have name, horizon and y; and per patient event, poor (the class, or an event by the horizon),
        # labelled (False if censored by the horizon), outlasting (the other class, or followed beyond the horizon)
        # and badness (a number that rises as the outcome gets worse).
        def __getattr__(self, name: str) -> Any: ...

    @staticmethod
    def of(y: object, horizon: float | None = None) -> Outcome:
        """From an outcome, a structured (event, time) array, or two class labels of which the later is the event."""
        if isinstance(y, Outcome):
            return y.pinned(horizon).for_risk()
        values = np.asarray(y)
        if values.dtype.names:
            event, time = _event_and_time(values)
            return Survival(time, event).pinned(horizon)
        if len(levels := np.unique(values)) > 2:
            raise PrognosError(f"A model predicts one class against the rest, but y has {some(levels)}.")
        return Classes.binary(values if values.dtype == bool else values == levels[-1])

    def _columns(self) -> dict[str, np.ndarray]:
        return {
            name: value for name in self.__dataclass_fields__ if isinstance(value := getattr(self, name), np.ndarray)
        }

    def __len__(self) -> int:
        return len(next(iter(self._columns().values())))

    def __getitem__(self, rows: np.ndarray) -> Self:
        return replace(self, **{name: values[rows] for name, values in self._columns().items()})

    def content(self) -> tuple[Any, ...]:
        """All that can change a fit, as a key."""
        return tuple((name, values.tobytes()) for name, values in self._columns().items())

    @property
    def demands(self) -> set[str]:
        """What a model must support to be fitted to this."""
        return {self.kind} | self._columns().keys() & {"strata", "entry", "causes"}

    def pinned(self, horizon: float | None = None) -> Self:
        """With a horizon that stays as it is in a subset of the patients."""
        return self

    def for_risk(self) -> Outcome:
        """As a model of absolute risk must see it: beside a competing event, that is Fine and Gray's way."""
        return self

    def until_horizon(self) -> Self:
        """With later events counted as censored."""
        return self

    @cached_property
    def patient(self) -> np.ndarray:
        """Each row's patient, numbered in order of appearance."""
        return np.arange(len(self)) if self.patients is None else pd.factorize(self.patients)[0]

    @cached_property
    def first_rows(self) -> np.ndarray:
        return np.unique(self.patient, return_index=True)[1]

    @property
    def repeated(self) -> np.ndarray:
        """True where an earlier row has this patient with this outcome, so that it would count twice."""
        if len(self.first_rows) == len(self):
            return np.zeros(len(self), bool)
        return pd.DataFrame(self._columns()).duplicated().to_numpy()

    @property
    def rarer(self) -> tuple[int, str]:
        """The count that limits what can be learned, and what it counts."""
        raise NotImplementedError

    @property
    def states(self) -> np.ndarray:
        """Each patient's class, or their state at the horizon."""
        raise NotImplementedError

    def link(self, probability: np.ndarray) -> np.ndarray:
        """On the scale of the regression's linear predictor."""
        raise NotImplementedError

    def predicted(self) -> str:
        """What a model's probability is of, in words."""
        raise NotImplementedError

    def describe(self) -> str:
        raise NotImplementedError


@dataclass(frozen=True, eq=False)
class Survival(Outcome):
    """Time to an event.

    Attributes:
        name: What the event is, or else the name of its column.
        called: Any other words for the event, for the telling of one result.
        unit: Days, weeks, months or years; empty if unknown.
        columns: The clinical columns that it was read from.
        entry: When each patient came under observation, if not at time 0.
        causes: 0 for censoring, 1 for the event, and higher for an event that competes with it.
        competing_name: What that other event is, if known.
    """

    time: np.ndarray
    event: np.ndarray
    name: str = "event"
    unit: str = ""
    chosen_horizon: float | None = None
    columns: tuple[str, ...] = ()
    entry: np.ndarray | None = None
    causes: np.ndarray | None = None
    called: str = field(default="", kw_only=True, metadata={"stored": False})
    competing_name: str = ""

    kind, metric, regression, ratio = "survival", "c_index", "Cox", "hazard"
    sides = ("good outcome", "poor outcome")

    @property
    def noun(self) -> str:
        return self.called or event_noun(self.name)

    @property
    def endpoint(self) -> str:
        """For a reader, and so never a mere column's name. Empty if nothing is known."""
        is_own = self.name not in (*self.columns, "event", "status")
        return self.called or endpoint_words(self.name) or (self.name if is_own else "")

    @property
    def competing_noun(self) -> str:
        return self.competing_name or "a competing event"

    @property
    def competed(self) -> np.ndarray:
        """Who had the competing event, and so can never have the event."""
        return np.zeros(len(self.time), bool) if self.causes is None else self.causes > 1

    @cached_property
    def horizon(self) -> float:
        return default_horizon(self.time, self.event, self.unit) if self.chosen_horizon is None else self.chosen_horizon

    @property
    def y(self) -> np.ndarray:
        """The structured (event, time) array of scikit-survival."""
        return np.rec.fromarrays([self.event, self.time], [("event", bool), ("time", float)]).view(np.ndarray)

    @property
    def poor(self) -> np.ndarray:
        return self.event & (self.time <= self.horizon)

    @property
    def labelled(self) -> np.ndarray:
        return self.event | self.outlasting | self.competed

    @property
    def outlasting(self) -> np.ndarray:
        """Without such patients nothing is known of the horizon, however many had a competing event before it."""
        return self.time > self.horizon

    @property
    def badness(self) -> np.ndarray:
        return -self.time if self.causes is None else -np.where(self.competed, self.time.max(), self.time)

    @property
    def rarer(self) -> tuple[int, str]:
        return int(self.event.sum()), "events"

    @property
    def states(self) -> np.ndarray:
        return np.select([self.poor, self.labelled], ["poor", "good"], "unknown")

    def content(self) -> tuple[Any, ...]:
        return *super().content(), self.horizon

    def pinned(self, horizon: float | None = None) -> Self:
        horizon = self.horizon if horizon is None else horizon
        return self if horizon == self.chosen_horizon else replace(self, chosen_horizon=horizon)

    def until_horizon(self) -> Self:
        causes = None if self.causes is None else np.where(self.event, self.poor, self.causes)
        return replace(self.pinned(), event=self.poor, causes=causes)

    def for_risk(self) -> Survival:
        if self.causes is None or isinstance(self, Subdistribution):
            return self
        return Subdistribution(**{each.name: getattr(self, each.name) for each in fields(self)})

    def as_columns(self) -> dict[str, np.ndarray]:
        """For a table of patients. In `event`, 0 is censoring, 1 the event and 2 a competing one."""
        columns = {"time": self.time, "event": self.event + 2 * self.competed}
        return columns if self.entry is None else columns | {"entry": self.entry}

    def in_unit(self, unit: str) -> Self:
        """Both units must be known. Times are rounded, so that five years are exactly 60 months."""
        factor = DAYS_IN[self.unit] / DAYS_IN[unit]
        times = {name: getattr(self, name) for name in ("time", "entry", "chosen_horizon")}
        return replace(self, unit=unit, **{n: np.round(t * factor, 9) for n, t in times.items() if t is not None})

    def reversed(self) -> Self:
        """With censoring as the event, which gives the length of follow-up. Nobody is followed before they enter."""
        time = self.time if self.entry is None else self.time - self.entry
        return replace(self, time=time, event=~self.event & ~self.competed, entry=None, causes=None)

    def link(self, probability: np.ndarray) -> np.ndarray:
        return np.log(-np.log1p(-probability))

    def at(self, time: float | None = None) -> str:
        """A time in words; by default the horizon."""
        return f"{self.horizon if time is None else time:.4g} {self.unit or 'time units'}"

    @property
    def unit_note(self) -> str:
        """For a table that has times."""
        return self.unit and f"Times are in {self.unit}."

    def about(self, time: float) -> str:
        """A time that was measured and not chosen, such as a median."""
        return self.at(round_time(time))

    def predicted(self) -> str:
        return f"{self.noun} within {self.at()}"

    def describe(self) -> str:
        parts = [with_endpoint(counted(int(self.event.sum()), "event"), self.endpoint)]
        if self.causes is not None:
            parts.append(with_endpoint(counted(int(self.competed.sum()), "competing event"), self.competing_name))
        if self.entry is not None:
            parts.append(f"{int((self.entry > 0).sum()):,} entered late")
        return ", ".join(parts)


@dataclass(frozen=True, eq=False)
class Subdistribution(Survival):
    """An outcome in which patients with a competing event stay in the risk sets. `for_risk` makes one."""

    regression = "Fine-Gray"

    def content(self) -> tuple[Any, ...]:
        return *super().content(), "subdistribution"


@dataclass(frozen=True, eq=False)
class Classes(Outcome):
    """A class per sample. Models predict `positive` against the rest."""

    labels: np.ndarray
    name: str = "class"
    positive: str | bool | None = None

    kind, metric, regression, ratio = "classes", "auc", "logistic", "odds"
    horizon = None

    @classmethod
    def binary(cls, event: np.ndarray, like: Outcome | None = None) -> Classes:
        """From True and False, with the patients and strata of another outcome."""
        like = Outcome() if like is None else like
        return cls(event, positive=True, patients=like.patients, strata=like.strata)

    @property
    def levels(self) -> list[str]:
        return sorted(set(self.labels.tolist()))

    @property
    def sides(self) -> tuple[str, str]:
        """The rest, and the predicted class."""
        others = [level for level in self.levels if level != self.positive]
        return others[0] if len(others) == 1 else f"not {self.positive}", str(self.positive)

    @cached_property
    def event(self) -> np.ndarray:
        if self.positive is None:
            raise PrognosError(
                f"Say which value of '{self.name}' is to be predicted ({some(self.levels)}) with `positive`.",
                "positive",
                self.levels,
            )
        return self.labels == self.positive

    y = poor = property(lambda self: self.event)
    outlasting = property(lambda self: ~self.event)

    @property
    def labelled(self) -> np.ndarray:
        return np.ones(len(self), bool)

    @property
    def badness(self) -> np.ndarray:
        return self.event.astype(float)

    @property
    def rarer(self) -> tuple[int, str]:
        return int(min(self.event.sum(), (~self.event).sum())), "patients in the smaller class"

    @property
    def states(self) -> np.ndarray:
        return self.labels

    def content(self) -> tuple[Any, ...]:
        return *super().content(), self.positive

    def link(self, probability: np.ndarray) -> np.ndarray:
        return np.log(probability / (1 - probability))

    def predicted(self) -> str:
        return f"{self.name} = {self.positive}"

    def describe(self) -> str:
        return f"{self.name}: " + some(f"{(self.labels == level).sum()} {level}" for level in self.levels)
