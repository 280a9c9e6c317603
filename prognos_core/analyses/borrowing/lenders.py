"""The cohorts that a model borrows from: read, checked, and cleared of every patient who could be tested."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from prognos_core.analyses.overlap import pairs_of
from prognos_core.analyses.parts.modelling import ModelSettings
from prognos_core.analyses.repeats import each_patient_once, patients_of
from prognos_core.analyses.result import Numbers
from prognos_core.data.cohort import Cohort
from prognos_core.data.cohorts import MOST_COHORTS, Cohorts
from prognos_core.data.errors import PrognosError, counted
from prognos_core.data.outcome import Classes, Survival
from prognos_core.data.sources.source import Source
from prognos_core.frozen.origin import public_origin
from prognos_core.methods.borrowing import Loan, clinical_terms, loan_from
from prognos_core.methods.encoding import GeneScaler
from prognos_core.methods.fixed_scores import WithScores
from prognos_core.methods.linear import RidgeModel
from prognos_core.readers.examples import EXAMPLES
from prognos_core.runtime.progress import report
from prognos_core.runtime.settings import setting
from prognos_core.stats.added_value import WEAK_PENALTY
from prognos_core.stats.intervals import Z95
from prognos_core.stats.regression.solver import regress
from prognos_core.stats.samples.fingerprints import ENOUGH_GENES
from prognos_core.store.cohort_file import cohort_upload, read_cohort
from prognos_core.validation.splits import id_order

_BORROWERS = ("consensus", "ridge", "lasso")
_WHO_BORROWS = "only the models consensus, ridge and lasso borrow, and lasso only when it distils all genes"
_FEWEST_EVENTS = 5
# A borrowed score with less than this SD, in log hazard or log odds, changes no prediction that anyone would notice.
_LEAST_SPREAD = 0.03


def as_lender(cohort: Cohort) -> Source:
    """A cohort in memory as a value of `borrow`. An example that is as it came goes by its name."""
    name = cohort.origin.value("--example")
    return name if name in EXAMPLES and read_cohort(name).digest == cohort.digest else cohort_upload(cohort)


class BorrowSettings(ModelSettings):
    borrow: tuple[Source, ...] = setting(
        (),
        "Borrow from",
        "Other cohorts of this disease, whose genes and outcomes the model also learns from: examples, or folders "
        "that 'prognos inspect' wrote. For the models consensus, ridge and lasso.",
    )

    def __init__(self, **values: Any) -> None:
        given = values.get("borrow", ())
        listed = list(given) if isinstance(given, Cohorts | list | tuple) else [] if given is None else [given]
        if any(isinstance(each, pd.DataFrame | Mapping) for each in listed):
            raise PrognosError("`borrow` takes cohorts with their outcomes. Give a list, each from load_cohort.")
        values["borrow"] = [as_lender(c) if isinstance(c, Cohort) else c for c in listed]
        super().__init__(**values)

    def idle(self) -> dict[str, str]:
        borrows = set(_BORROWERS).intersection(self.chosen_models()) or self.own_models()
        return super().idle() | ({} if borrows else {"borrow": _WHO_BORROWS})


@dataclass(frozen=True, eq=False)
class Borrowing:
    """The lenders as they were learned from, and the numbers that a result keeps of them."""

    lenders: tuple[Cohort, ...] = ()
    numbers: Numbers | None = None


def _unfit(lender: Cohort, cohort: Cohort) -> str:
    """Why it cannot lend, with a remedy; empty if it can."""
    own = cohort.target()
    if lender.outcome is None or lender.outcome.kind != own.kind:
        needed = "survival times" if isinstance(own, Survival) else "class outcome"
        return f"has no {needed}, which this cohort has. Set it up with the same kind of outcome"
    if lender.outcome.demands - RidgeModel.supports:
        return "has a kind of follow-up that the models cannot allow for. Set it up with only time and event"
    if isinstance(own, Classes) and isinstance(theirs := lender.outcome, Classes):
        one_column = (theirs.name.casefold(), {*theirs.levels}) == (own.name.casefold(), {*own.levels})
        if one_column and theirs.positive != own.positive:
            return f"predicts {lender.predicted()}, and this cohort {cohort.predicted()}. Give both the same `positive`"
    shared = len(GeneScaler.learn(lender.expression).names.intersection(cohort.genes))
    if shared < ENOUGH_GENES:
        return (
            f"shares {counted(shared, 'gene')} with this cohort, and it takes {ENOUGH_GENES} to tell that they share "
            "no patient. Give both the same kind of gene names"
        )
    return ""


def _without(lender: Cohort, others: Sequence[Cohort]) -> Cohort:
    """Each patient once, in id order, and none with any sample that is also in one of the others."""
    found = lender.samples.isin([sample for other in others for sample in pairs_of(lender, other)["first"]])
    patients, order = patients_of(lender), id_order(lender.samples)
    rest = lender.take(order[~np.isin(patients, patients[found])[order]])
    count, what = rest.outcome.rarer if rest.outcome else (0, "events")
    if count < _FEWEST_EVENTS:
        why = f" Of its samples, {found.sum():,} are in this cohort or in another lender." if found.any() else ""
        raise PrognosError(
            f"“{lender.name}” has {count} {what} to lend, and it takes {_FEWEST_EVENTS}.{why} Take it out of `borrow`.",
            "borrow",
        )
    return each_patient_once(rest)[0]


def _ratio(cohort: Cohort, loan: Loan) -> tuple[float, float, float] | None:
    """Per SD of the borrowed score in this cohort, beside its covariates. None if the lenders had nothing to say."""
    cohort = each_patient_once(cohort)[0]
    scaler = GeneScaler.learn(cohort.expression[loan.genes])
    score = np.nan_to_num(scaler.z_scores(cohort.expression)) @ loan.on(scaler.names)
    if score.std() < _LEAST_SPREAD:
        return None
    terms = clinical_terms(cohort.clinical[list(cohort.covariates)])
    fit = regress(np.column_stack([score / score.std(), terms]), cohort.target(), WEAK_PENALTY)
    value, low, high = np.exp(fit.coefficients[0] + Z95 * fit.errors[0] * np.array([0, -1, 1])).tolist()
    return value, low, high


def borrow(cohort: Cohort, sources: Sequence[Source | Cohort], models: Mapping[str, Any]) -> Borrowing:
    """Gives the loan to each of the models that can take one. They must not have been fitted yet."""
    if not sources:
        return Borrowing()
    inner = {name: model.model if isinstance(model, WithScores) else model for name, model in models.items()}
    if not (borrowers := [name for name, model in inner.items() if getattr(model, "can_borrow", False)]):
        raise PrognosError(f"`borrow` would have no effect: {_WHO_BORROWS}. Leave it out.", "borrow")
    if len(sources) > MOST_COHORTS:
        raise PrognosError(f"`borrow` takes up to {MOST_COHORTS} cohorts, and was given {len(sources)}.", "borrow")
    given: list[Cohort] = []
    lenders: list[Cohort] = []
    for done, source in enumerate(sources):
        report("Reading the cohorts to borrow from", done, len(sources))
        if reason := _unfit(lender := read_cohort(source), cohort):
            raise PrognosError(f"“{lender.name}” {reason}, or take it out of `borrow`.", "borrow")
        lenders.append(_without(lender, [cohort, *given]))
        given.append(lender)
    report("Learning from the other cohorts")
    loan = loan_from(lenders, cohort.genes.difference(cohort.covariates), bool(cohort.covariates))
    for name in borrowers:
        inner[name].set_params(loan=loan)
    rows = [
        (
            public_origin(lender)[0],
            lender.outcome.noun if isinstance(lender.outcome, Survival) else lender.predicted(),
            len(lender),
            int(lender.target().event.sum()),
            len(whole) - len(lender),
            len(lender.genes.intersection(loan.genes)),
        )
        for lender, whole in zip(lenders, given, strict=True)
    ]
    numbers = {
        "lenders": pd.DataFrame(rows, columns=["cohort", "outcome", "patients", "events", "left_out", "genes"]),
        "borrowers": borrowers,
        "genes": len(loan.genes),
        "ratio": _ratio(cohort, loan),
        "credits": [lender.origin.credit for lender in lenders if lender.origin.credit],
    }
    return Borrowing(tuple(lenders), numbers)
