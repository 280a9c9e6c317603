"""Bundled signatures that came from a bundled cohort."""

from prognos_core.data.cohort import Cohort
from prognos_core.data.source import Source

_DERIVED_FROM = {
    "golub_all_aml": "leukemia_golub_train",
    "vantveer_er": "breast_vantveer78",
    "vantveer_metastasis": "breast_vantveer78",
}


def derived_from_note(signature: Source | None, cohort: Cohort) -> list[str]:
    """A warning, if the signature is being tried on the patients it was made from."""
    if isinstance(signature, str) and _DERIVED_FROM.get(signature) in cohort.origin.arguments:
        return ["This signature was derived from these very patients, so it looks better here than it is."]
    return []
