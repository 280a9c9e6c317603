"""How often the suitability check refuses held-out samples: as they are, and after common mistakes.

The limits were chosen on the six cohorts (`--design`). The other cohorts only measure them.
"""

import sys
from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from benchmarks.timing import external_cohort, markdown, six_cohorts
from prognos_core.analyses.patient.fit_telling import fit
from prognos_core.data.cohort import Cohort
from prognos_core.data.sources.source import Upload
from prognos_core.frozen.checks import resemblance
from prognos_core.frozen.file import MODEL_FILE, load_model
from prognos_core.frozen.model import Frozen
from prognos_core.frozen.suitability import REFUSED, Aligned, check, findings_by_sample
from prognos_core.validation.splits import k_fold

SURVIVAL = (
    *("breast_tcga", "breast_vantveer78", "breast_hatzis_gse25066", "breast_top_gse16446"),
    *("colorectal_gse24549", "colorectal_gse24550", "colorectal_tcga_counts", "lung_beer", "lung_bhattacharjee"),
    *("ovarian_emtab386", "ovarian_gse8842", "ovarian_gse19829", "ovarian_gse14764"),
)
CLASSES = ("breast_west46", "leukemia_golub_train", "leukemia_golub_test34")
# Two series from one laboratory, on one platform.
TWINS = ({"colorectal_gse24549", "colorectal_gse24550"}, {"leukemia_golub_train", "leukemia_golub_test34"})
SHARING_PATIENTS = {"NKI", "breast_vantveer78"}
GOOD, TWIN, PLATFORM = "good", "second series", "platform"
# Of each fold, for each mistake; and of each other cohort.
SPOILT, FOREIGN = 20, 5
FEWEST_SHARED_GENES = 200


def rebased(one: float, other: float) -> Callable[[pd.DataFrame], pd.DataFrame]:
    """Half of the samples go from one base to the other, and half the other way."""
    return lambda values: values.mul((np.log(one) / np.log(other)) ** np.resize([1, -1], len(values)), axis=0)


MISTAKES: dict[str, tuple[Callable[[pd.DataFrame], pd.DataFrame], str]] = {
    "sign": (lambda values: -values, resemblance.OTHER_SIGN),
    "log2/log10": (rebased(2, 10), resemblance.OTHER_BASE),
    "ln/log10": (rebased(np.e, 10), resemblance.OTHER_BASE),
    "ln/log2": (rebased(np.e, 2), resemblance.OTHER_BASE),
    "not logged": (lambda values: 2**values, resemblance.NOT_LOGGED),
    "ids shuffled": (
        lambda values: values.set_axis(np.random.default_rng(0).permutation(values.columns), axis=1),
        resemblance.OTHER_PLATFORM,
    ),
}


def other_cohorts() -> dict[str, Cohort]:
    survival = {name: external_cohort(name, time="time", event="event", covariates=()) for name in SURVIVAL}
    return survival | {name: external_cohort(name, label="class", covariates=()) for name in CLASSES}


def reasons(frozen: Frozen, values: pd.DataFrame) -> pd.Series:
    """Why each sample is refused. Neither missing genes nor the file's scale may give a mistake away."""
    features = values.reindex(columns=frozen.reference.genes.names).reset_index(drop=True)
    checks = check(frozen, Aligned(features, frozen.reference.preparation.scale, (), {}), least=-1)
    return findings_by_sample(checks, features.index, *REFUSED)


def trials(
    name: str, cohorts: dict[str, Cohort], test: pd.DataFrame, genes: pd.Index, fold: int
) -> Iterator[tuple[str, pd.DataFrame, str]]:
    """Kinds of sample, with their values and the cause that a refusal should name."""
    yield GOOD, test, ""
    for kind, (spoil, cause) in MISTAKES.items():
        yield kind, spoil(test.head(SPOILT)), cause
    foreign = []
    for other, cohort in cohorts.items():
        if {name, other} in TWINS:
            yield TWIN, cohort.expression.iloc[fold::5], ""
        elif {name, other} not in ({name}, SHARING_PATIENTS) and genes.isin(cohort.genes).sum() >= FEWEST_SHARED_GENES:
            foreign.append(cohort.expression.iloc[fold::5].head(FOREIGN).reindex(columns=genes))
    yield PLATFORM, pd.concat(foreign), resemblance.OTHER_PLATFORM


def verdicts(name: str, cohorts: dict[str, Cohort]) -> Iterator[pd.DataFrame]:
    cohort = replace(cohorts[name], covariates=())
    for fold, split in enumerate(k_fold(cohort.target(), 5)):
        for size, model in (("many genes", "ridge"), ("few genes", "netrank")):
            result = fit(cohort.take(split.train), model=model, folds=2, repeats=1, jobs=1)
            new = load_model(Upload("model", result.files[MODEL_FILE])).parts
            old = replace(new, reference=replace(new.reference, pattern=None))
            test = cohort.expression.iloc[split.test]
            for kind, values, cause in trials(name, cohorts, test, new.reference.genes.names, fold):
                for label, frozen in ((size, new), (f"{size}, file of 0.1.0", old)):
                    found = reasons(frozen, values)
                    columns = {"refused": found != "", "named": found.str.endswith(cause)}
                    yield pd.DataFrame({"cohort": name, "model": label, "kind": kind, **columns})


def percentages(table: pd.DataFrame, by: str, column: str = "refused") -> str:
    shares = 100 * table.pivot_table(column, by, "kind", sort=False)
    return markdown(shares.reset_index(), ".1f")


if __name__ == "__main__":
    design = six_cohorts()
    measured = design if "--design" in sys.argv else other_cohorts()
    table = pd.concat(each for name in measured for each in verdicts(name, design | measured))
    print("Refused, %", percentages(table, "model"), sep="\n")
    print("Samples", table[table["model"] == "many genes"].groupby("kind", sort=False).size().to_string(), sep="\n")
    new = table[~table["model"].str.contains("0.1.0")]
    print("By cohort", percentages(new, "cohort"), sep="\n")
    print("Refusals that name the right cause, %", percentages(new[new["refused"]], "model", "named"), sep="\n")
