"""Which genes mark each class of a labelled cohort?"""

import numpy as np
import pandas as pd

from prognos_core.analyses.base import AnalysisSettings, grouping_columns
from prognos_core.analyses.circularity import add_fingerprints
from prognos_core.analyses.repeats import patients_of
from prognos_core.analyses.result import Numbers
from prognos_core.analyses.subtypes.known_labels import label_column
from prognos_core.data.cohort import Cohort
from prognos_core.data.errors import PrognosError, some
from prognos_core.methods.encoding import GeneScaler
from prognos_core.methods.templates.markers import choose_markers, marker_tests
from prognos_core.runtime.settings import setting
from prognos_core.validation.splits import id_order

_PERMUTATIONS = 10_000


class SignatureSettings(AnalysisSettings):
    by: str | None = setting(
        None,
        "Classes",
        "The clinical column with the classes; by default the class outcome.",
        main=True,
        options=grouping_columns,
    )
    fdr: float = setting(0.05, "FDR below", "A marker must pass this false discovery rate.", low=0, high=1, main=True)
    most: int | None = setting(None, "Markers per class, at most", "Keep only the strongest.", low=1, main=True)
    as_published: bool = setting(
        False, "As published", "Take p-values from 10,000 label permutations instead of the t distribution."
    )


def compute(cohort: Cohort, settings: SignatureSettings) -> Numbers:
    labels = label_column(cohort, settings.by)
    if labels is None:
        raise PrognosError("Choose the clinical column that holds the classes (`by`).", "by", grouping_columns(cohort))
    order = id_order(labels.index)
    repeated = pd.DataFrame({"patient": patients_of(cohort), "class": labels}).iloc[order].duplicated()
    labels = labels.iloc[order][~repeated].dropna()
    sizes = labels.value_counts()
    if len(sizes) < 2 or sizes.min() < 3:
        raise PrognosError(
            f"Deriving markers needs two or more classes of at least 3 samples; '{labels.name}' has "
            f"{some(f'{count} {name}' for name, count in sizes.items())}. Merge or filter out the small classes."
        )
    expression = cohort.expression.loc[labels.index]
    scaler = GeneScaler.learn(expression)
    if not len(scaler.names):
        raise PrognosError("No gene varies among these samples. Load an expression matrix.")
    z = np.nan_to_num(scaler.z_scores(expression), copy=False)
    permutations = _PERMUTATIONS if settings.as_published else 0
    tests = marker_tests(z, scaler.names, labels.to_numpy(str), permutations, settings.seed)
    markers = choose_markers(tests, settings.fdr, settings.most)
    counts = markers["class"].value_counts().reindex(sorted(sizes.index), fill_value=0)
    if not counts.all():
        found = some((f"{count:,} for {name}" for name, count in counts.items()), 10)
        raise PrognosError(
            f"At FDR < {settings.fdr:g} some classes have no marker ({found}). Raise `fdr`, or merge classes."
        )
    numbers = {
        "signature": markers[["gene", "class"]],
        "markers": markers,
        "scaling": pd.DataFrame(vars(scaler.take(scaler.names.get_indexer(markers["gene"])))),
        "labels": labels.to_frame(),
    }
    add_fingerprints(numbers, expression, "signature", "markers")
    return numbers
