"""The worked example's one download, beside its analyses. Run: python -m benchmarks.study_download FILE.zip"""

import sys
import time
import zipfile

import prognos_core as pg

EXAMPLES = {"UNC": "breast_unc_gse1992", "Norway": "breast_norway_gse4335", "Duke": "breast_duke_gse3143"}


def worked_example() -> list[pg.Result]:
    cohorts = {name: pg.load_cohort(example=example) for name, example in EXAMPLES.items()}
    frozen = pg.fit(pg.load_cohort(example="breast_vantveer78"), model="ridge", jobs=1)
    mapped = {"map": ["er_level=er", "er_level:>0=1"], "harmonise": "standardise", "subgroups": "er", "jobs": 1}
    return [
        frozen,
        pg.external(cohorts, model=frozen.model, scores=["ggi", "gene70"], **mapped),
        pg.pool(cohorts, by="AURKA", jobs=1),
        pg.cross_cohort(cohorts, genes_only=True, models=["random", "ridge", "ntp"], scores="ggi", jobs=1),
    ]


if __name__ == "__main__":
    results = worked_example()
    analysed = time.process_time()
    pg.write_report(results, sys.argv[1], "A ridge model and AURKA in three breast cancer cohorts")
    written = time.process_time() - analysed
    figures = sum(name.startswith("slides/") for name in zipfile.ZipFile(sys.argv[1]).namelist())
    print(f"CPU seconds: {analysed:.1f} for the analyses, {written:.1f} for the zip with {figures} figures.")
    print(f"Ratio: {written / analysed:.2f}")
