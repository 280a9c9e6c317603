"""The model card: what a model is for, whom it was trained on, and how well it did."""

from dataclasses import dataclass, field, replace
from decimal import ROUND_DOWN, Context
from typing import Any

from prognos_core.data.errors import counted, some
from prognos_core.data.event_names import UNNAMED_EVENT, endpoint_words, event_noun, event_words, with_endpoint
from prognos_core.data.labels import Labelled, class_words, label_key
from prognos_core.data.outcome import time_digits
from prognos_core.readers.examples import EXAMPLE_LABELS, EXAMPLES
from prognos_core.readers.genes.signature import SIGNATURES
from prognos_core.stats.intervals import interval_text
from prognos_core.validation.scoring import METRIC_TITLES

NEAR_CHANCE = "The model was not clearly better than chance."
REVERSED = "The model ranked held-out patients clearly the wrong way round."
NOT_YET_VALIDATED = "Its probabilities were refitted to a second cohort, and that refit is no validation of them."
DISCLAIMER = (
    "This is a research tool, not a medical device. It describes patients like those it was trained on, as they "
    "were treated then, and is no estimate of the benefit of any treatment."
)
_UNNAMED_COHORTS = ("My cohort", "an unnamed cohort")
# Rows of variable, level and summary.
Population = tuple[tuple[str, str, str], ...]


def with_event_name(population: Population, name: str) -> Population:
    """The count of events, followed by what they are."""
    words = endpoint_words(name)
    return tuple(
        (*row[:2], with_endpoint(row[2].split()[0], words)) if row[:2] == ("Events", "") else row for row in population
    )


def rounded_down(limit: float) -> float:
    """To the digits that are shown, so that a user who types the limit is within it. A horizon such as 2.25 stays."""
    digits = 4 if limit % 0.25 == 0 else time_digits(limit)
    return float(Context(digits, ROUND_DOWN).create_decimal(str(limit)))


@dataclass(frozen=True)
class Card(Labelled):
    """Plain values only, and nothing that names a patient.

    Attributes:
        example, subgroup: The training cohort's name if it is a bundled one, and the filters that were applied.
        endpoint: The event, the class column, or the signature.
        classes: For a class outcome, the other class and then the predicted one. For a signature, its classes.
        performance: Rows of model, metric, estimate, low and high, on held-out patients.
        retains: What the file keeps of single patients, in words.
        labels: What readers see of clinical columns' names, levels and units.
        disease, event: In the words of the model's maker, if any were given.
        competing: What the event is that its risks allow for; empty if there is none.
        validations: How it fared in other cohorts. They are no part of its identity.
        lenders: The cohorts that it borrowed from, each in words.
        source: The card of the model that was recalibrated to give this one. All else is then of the recalibration.
    """

    model: str
    title: str
    cohort: str
    patients: int
    endpoint: str
    retains: str
    created: str
    versions: dict[str, str]
    identity: str = ""
    credit: str = ""
    example: str = ""
    subgroup: tuple[str, ...] = ()
    events: int | None = None
    unit: str = ""
    horizon: float | None = None
    classes: tuple[str, ...] = ()
    parameters: dict[str, str] = field(default_factory=dict)
    population: Population = ()
    validation: str = ""
    performance: tuple[tuple[str, str, float, float, float], ...] = ()
    notes: tuple[str, ...] = ()
    labels: dict[str, str] = field(default_factory=dict)
    disease: str = ""
    event: str = ""
    validations: tuple[Validation, ...] = ()
    source: Card | None = None
    lenders: tuple[str, ...] = ()
    competing: str = ""

    def lineage(self) -> list[Card]:
        """This card, and each that it came from. The last describes the patients that the score was learned from."""
        return [self, *(self.source.lineage() if self.source else ())]

    def with_validations(self, new: list[Validation]) -> Card:
        """A cohort's new result replaces its earlier one, and any pooled one that it was part of."""
        replaced = {key for each in new for key in each.keys}
        return replace(self, validations=(*(old for old in self.validations if replaced.isdisjoint(old.keys)), *new))

    def elsewhere(self, briefly: bool = False) -> str:
        """The validations in sentences; empty if there are none. Briefly, a pooled one stands for its cohorts."""
        groups = [set(each.keys) for each in self.validations if briefly]
        shown = (each for each in self.validations if not any(set(each.keys) < keys for keys in groups))
        return " ".join(each.text(self) for each in shown)

    def warnings(self) -> list[str]:
        """What other cohorts found that someone who relies on a prediction must know."""
        faults: dict[str, list[str]] = {}
        for each in self.validations:
            if len(each.keys) == 1 and (fault := each.fault(self)):
                faults.setdefault(fault, []).append(each.cohort)
        return [f"{fault} in: {'; '.join(cohorts)}." for fault, cohorts in faults.items()]

    @property
    def metric(self) -> str:
        return "auc" if self.horizon is None else "c_index"

    def described(self, disease: str = "", predicts: str = "", population: str = "") -> Card:
        """With these words for a patient's sheet. An empty text changes nothing."""
        words = {"disease": disease.strip(), "event": predicts.strip(), "cohort": population.strip()}
        given: dict[str, Any] = {name: text for name, text in words.items() if text}
        return replace(self, **given)

    def unstated(self) -> list[str]:
        """The arguments of `described` that a patient's sheet still lacks."""
        lacks = {
            "disease": not self.disease_name(),
            "predicts": self.horizon is not None and self.noun() == UNNAMED_EVENT,
            "population": self.cohort in _UNNAMED_COHORTS,
        }
        return [name for name, lacking in lacks.items() if lacking]

    def disease_name(self) -> str:
        return self.disease or (EXAMPLES[self.example].disease if self.example in EXAMPLES else "")

    def noun(self) -> str:
        return self.event or event_noun(self.endpoint)

    def event_words(self) -> str:
        return self.event or event_words(self.endpoint)

    @property
    def display_names(self) -> dict[str, str]:
        """Release 0.1.0 saved no names, but those of its examples are known."""
        names = EXAMPLE_LABELS | self.labels if self.example in EXAMPLES else self.labels
        return names | self._signature_names() if self.events is None else names

    def _signature_names(self) -> dict[str, str]:
        classes = {label_key(self.endpoint, name): class_words(name) for name in self.classes}
        apart = len(set(classes.values())) == len(classes)
        return {self.endpoint: SIGNATURES.get(self.endpoint, self.endpoint)} | (classes if apart else {})

    def named(self) -> str:
        return self.model if self.title.lower() == self.model else f"{self.model} ({self.title})"

    def at(self, time: float) -> str:
        return f"{time:.4g} {self.unit or 'time units'}"

    def up_to(self, limit: float) -> str:
        return self.at(rounded_down(limit))

    def predicted(self, time: float | None = None) -> str:
        """What the model predicts, in words."""
        if self.horizon is not None:
            return f"{self.event_words()} within {self.at(self.horizon if time is None else time)}"
        if self.events is None:
            return f"the classes of “{self.label(self.endpoint)}”"
        return self.event or f"{self.label(self.endpoint)} = {self.level(self.endpoint, self.classes[-1])}"

    def averaged(self, gaps: dict[str, int]) -> list[str]:
        """A sentence on these numbers of patients without a variable, if there are any."""
        named = some((f"{self.label(name)} in {counted(count, 'patient')}" for name, count in gaps.items()), 20)
        return [f"Unknown, and taken as the training average: {named}."] if gaps else []

    def allows_for(self) -> str:
        """A sentence, if there is a competing event."""
        return self.competing and f"The risk allows for {self.competing}, which can come before {self.noun()}."

    def trained_on(self) -> str:
        first = f"{self.source.trained_on()}, and recalibrated on " if self.source else ""
        borrowed = f", borrowing from {counted(len(self.lenders), 'other cohort')}" if self.lenders else ""
        return first + self._patients() + borrowed

    def _patients(self) -> str:
        rules = [
            words for rule in self.subgroup if rule not in self.cohort and (words := self.rule(rule)) not in self.cohort
        ]
        cohort = ", ".join([self.cohort, *rules])
        if self.events is None:
            return f"{cohort} ({self.patients:,} samples, as the reference)"
        cases = "events" if self.horizon is not None else self.level(self.endpoint, self.classes[-1])
        return f"{cohort} ({self.patients:,} patients, {self.events:,} {cases})"

    def held_out(self) -> str:
        """The main metric, beside that of the clinical variables alone."""
        texts = {row[0]: interval_text(*row[2:]) for row in self.performance if row[1] == self.metric}
        if self.model not in texts:
            return "not estimated"
        beside = f"; clinical only {texts['clinical']}" if "clinical" in texts and self.model != "clinical" else ""
        return f"{METRIC_TITLES[self.metric]} {texts[self.model]}{beside}"


@dataclass(frozen=True)
class Validation:
    """How a model fared in another cohort, or pooled over several.

    Attributes:
        keys: Tell its cohorts from others, whatever they are called.
        observed: What the cohort recorded, in words, if that was not the model's endpoint.
        measures: Estimate, low and high, by metric.
        caveats: Clauses that change the reading.
    """

    cohort: str
    keys: tuple[str, ...]
    patients: int
    events: int
    measures: dict[str, tuple[float, float, float]]
    time: float | None = None
    observed: str = ""
    caveats: tuple[str, ...] = ()

    def text(self, card: Card) -> str:
        of = self.measures
        parts = [f"{METRIC_TITLES[card.metric]} {interval_text(*of[card.metric])}"] if card.metric in of else []
        if "observed" in of:
            words, rate = self.observed or card.predicted(self.time), interval_text(*of["observed"], ".0%")
            parts.append(f"{words} in {rate}" + ("" if self.observed else f", with {of['expected'][0]:.0%} predicted"))
        counts = f"{self.patients:,} patients, {self.events:,} {'cases' if card.horizon is None else 'events'}"
        return f"{self.cohort} ({'; '.join([counts, *self.caveats])}): {'; '.join(parts)}."

    def fault(self, card: Card) -> str:
        """The start of a sentence. Risks are judged only against the model's own endpoint."""
        if self.measures.get(card.metric, (1, 1, 1))[2] < 0.5:
            return "The model ranked patients clearly the wrong way round"
        _, low, high = self.measures.get("observed_expected", (1, 1, 1))
        level = "" if self.observed else "high" if high < 1 else "low" if low > 1 else ""
        return level and f"The model's risks were clearly too {level}"
