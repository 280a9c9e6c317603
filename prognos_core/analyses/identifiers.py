"""What could name a cohort's patients. A result carries it, so that a report can leave it out."""

from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from prognos_core.data.cohort import Cohort
from prognos_core.data.cohorts import Cohorts
from prognos_core.readers import vocabulary as names
from prognos_core.readers.clinical.samples import tcga_patient
from prognos_core.readers.clinical.subgroups import FEWEST_IN_A_SUBGROUP

_PERSONAL = names.Names(
    r"mrn|(hospital|nhs|record|medical_record)_?(id|no|number)|((patient|first|last|full)_?|sur)?name|initials",
    whole=True,
)
_FEWEST_DISTINCT = 6


@dataclass(frozen=True)
class Identifiers:
    """Attributes:
    ids: Of samples, excluded ones too, and of their patients.
    words: Those ids that also are the name of a gene, a column or a level.
    id_columns, plain_columns: The clinical columns that tell patients apart, and the rest.
    """

    patients: int = 0
    ids: tuple[str, ...] = ()
    words: tuple[str, ...] = ()
    id_columns: tuple[str, ...] = ()
    plain_columns: tuple[str, ...] = ()

    def is_plain(self, column: str) -> bool:
        """Whether a filter on it cannot pick out patients."""
        return column in self.plain_columns and self.patients >= FEWEST_IN_A_SUBGROUP


def joined(found: Sequence[Identifiers]) -> Identifiers:
    """Of several cohorts. The smallest says whether the patients are few."""

    def of_any(part: str) -> tuple[str, ...]:
        return tuple(sorted({name for each in found for name in getattr(each, part)}))

    plain = tuple(name for name in of_any("plain_columns") if name not in of_any("id_columns"))
    fewest = min(each.patients for each in found)
    return Identifiers(fewest, of_any("ids"), of_any("words"), of_any("id_columns"), plain)


def _holds_ids(name: str, values: pd.Series) -> bool:
    if any(name in kind for kind in (names.SAMPLE_ID, names.PATIENT_ID, _PERSONAL)):
        return True
    if name not in names.ANY_ID and (values.dtype != "category" or values.cat.ordered):
        return False
    # A filter may have left so few patients that only one value for each gives an id away.
    distinct = values.nunique()
    return 1 < distinct == len(values) or distinct >= max(_FEWEST_DISTINCT, 0.45 * values.count())


def identifiers(cohort: Cohort | Cohorts) -> Identifiers:
    if isinstance(cohort, Cohorts):
        return joined([identifiers(each) for each in cohort])
    columns = [name for name, values in cohort.clinical.items() if _holds_ids(name, values)]
    plain = [name for name in cohort.clinical if name not in columns]
    ids = {str(name) for name in cohort.samples}
    for note in cohort.notes:
        if note.topic == "Excluded":
            ids.update(note.message.rpartition(": ")[2].removesuffix(".").partition(" and ")[0].split(", "))
    ids |= set(map(tcga_patient, ids))
    for name in columns:
        ids.update(str(value).removesuffix(".0") for value in cohort.clinical[name].dropna())
    levels = (cohort.clinical[name].cat.categories for name in plain if cohort.clinical[name].dtype == "category")
    words = ids & set(cohort.genes.tolist()).union(cohort.clinical, *levels)
    return Identifiers(len(cohort), tuple(sorted(ids - {""})), tuple(sorted(words)), tuple(columns), tuple(plain))
