"""Inputs that already know the outcome: a signature made from these patients, or a second endpoint."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from prognos_core.analyses.overlap import Overlap
from prognos_core.analyses.result import Numbers
from prognos_core.data.cohort import Cohort, remembered
from prognos_core.data.errors import PrognosError
from prognos_core.data.signature import FINGERPRINTS, Signature
from prognos_core.readers.clinical.follow_up import is_follow_up
from prognos_core.readers.clinical.subgroups import exclude
from prognos_core.stats.samples.fingerprint_cells import from_cells, to_cells
from prognos_core.stats.samples.fingerprints import ENOUGH_GENES, Fingerprints

_FEWEST_PATIENTS = 20


def add_fingerprints(numbers: Numbers, expression: pd.DataFrame, *tables: str) -> None:
    """Marks these tables of genes as chosen on these patients, for when they are used as a signature."""
    prints = Fingerprints.of(expression)
    for name in tables:
        numbers[name] = numbers[name].assign(**{FINGERPRINTS: to_cells(prints, len(numbers[name]))})


@dataclass(frozen=True, eq=False, kw_only=True)
class ModelGenes(Signature):
    """The genes of a frozen model that serves as a score. `overlap` finds its patients, as `external` does."""

    overlap: Callable[[Cohort], Overlap]


@dataclass(frozen=True, eq=False)
class Independence:
    """Whether a signature owes anything to a cohort's patients.

    Attributes:
        found: Per sample, whether the signature was derived from it.
        checked: Whether the rest are known to be other patients.
    """

    name: str
    found: np.ndarray
    checked: bool

    @classmethod
    def of(cls, signature: Signature, cohort: Cohort) -> Independence:
        if isinstance(signature, ModelGenes):
            overlap = signature.overlap(cohort)
            return cls(signature.name, overlap.found, overlap.checked)
        found, sure = np.zeros(len(cohort), bool), []
        for prints in from_cells(signature.fingerprints):
            mask = prints.find(cohort.expression)
            if mask is not None:
                found |= mask
            # With few genes or patients, those on another normalisation can be missed.
            ample = cohort.genes.isin(prints.genes).sum() >= ENOUGH_GENES and prints.patients >= _FEWEST_PATIENTS
            sure.append(mask is not None and (ample or mask.sum() >= prints.patients))
        return cls(signature.name, found, bool(sure) and all(sure) and not signature.untraced)

    @property
    def testable(self) -> bool:
        """A small remainder may be just the copies that were not recognised."""
        return not self.found.any() or (~self.found).sum() >= max(_FEWEST_PATIENTS, self.found.sum() / 10)

    @property
    def overlap(self) -> str:
        return f"'{self.name}' was derived from these very patients ({self.found.sum():,} of {len(self.found):,})"


def refuse_untraced(signature: Signature, cohort: Cohort) -> None:
    """Where some of its patients are found, others may be too. So ask before anyone is left out for another reason."""
    if signature.untraced and (count := Independence.of(signature, cohort).found.sum()):
        raise PrognosError(
            f"'{signature.name}' was derived from {count:,} of these patients, and from others of their cohort "
            "who cannot be recognised, so they cannot test it. Leave it out, or use another cohort."
        )


def without_own_patients(cohort: Cohort, signatures: Iterable[Signature]) -> tuple[Cohort, list[Independence]]:
    """The patients on whom these signatures can be tested, and what to tell of each."""
    checks, signatures = [], list(signatures)
    for signature in signatures:
        refuse_untraced(signature, cohort)
    for signature in signatures:
        checks.append(check := Independence.of(signature, cohort))
        if not check.testable:
            raise PrognosError(
                f"{check.overlap}, so they cannot test it. Use another cohort or signature. To learn how well such a "
                "signature does, validate the model ntp without one: it derives its own in each split."
            )
        if check.found.any():
            cohort = exclude(cohort, {f"Used to derive {signature.name}": check.found})
    return cohort, checks


# Every drawing of a page asks, and every result twice.
@remembered
def late_covariates(cohort: Cohort) -> list[str]:
    """The covariates that were probably not known when follow-up began."""
    return [name for name in cohort.covariates if is_follow_up(cohort, cohort.clinical[name])]
