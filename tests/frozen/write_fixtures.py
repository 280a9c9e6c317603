"""Write a saved file of every model with its expected predictions, and the bundled example model and patient.

Run `python -m tests.frozen.write_fixtures` from the project's folder. The fixtures show that files which users
saved earlier still open, so after a release, name only the new models: `python -m tests.frozen.write_fixtures NAME`.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd

from prognos_core.analyses.patient.fit_telling import fit
from prognos_core.analyses.patient.predict_telling import predict
from prognos_core.data.sources.source import Upload
from prognos_core.frozen.file import EXAMPLE, MODEL_FILE
from prognos_core.methods.catalogue import MODELS
from prognos_core.readers.cohort import load_cohort
from prognos_core.readers.settings import DataSettings
from tests.cohorts import make_cohort

FIXTURES = Path(__file__).parent / "fixtures"
# A fixture is a file that a release wrote, and no release has lasso or modules yet.
NAMES = [*(name for name in MODELS if name not in ("lasso", "modules")), "class_outcome", "signature"]
QUICK = {"folds": 2, "repeats": 1, "jobs": 1}
EXAMPLE_PATIENT = "shby020"


def signature_of(cohort):
    """The first ten genes move together; the next ten are noise."""
    rows = [f"{gene}\t{'up' if at < 10 else 'down'}" for at, gene in enumerate(cohort.genes[:20])]
    return Upload("markers.tsv", "\n".join(["gene\tclass", *rows]).encode())


def training_cohort(name=""):
    return make_cohort(50, 60, survival=name != "class_outcome")


def model_file(name):
    cohort = training_cohort(name)
    settings = {"class_outcome": {"model": "ridge"}, "signature": {"model": "ntp", "signature": signature_of(cohort)}}
    return fit(cohort, **settings.get(name, {"model": name}), **QUICK).files[MODEL_FILE]


def write_cohort(cohort, name):
    """Writes a survival cohort into the current folder, and gives the settings that read it."""
    cohort.expression.T.to_csv(f"{name}.tsv", sep="\t")
    outcome = {"months": cohort.outcome.time, "death": cohort.outcome.event * 1}
    cohort.clinical.assign(**outcome).to_csv(f"{name} clinical.tsv", sep="\t")
    files = {"expression": f"{name}.tsv", "clinical": f"{name} clinical.tsv"}
    return DataSettings(**files, time="months", event="death", covariates=cohort.covariates)


def write_patients():
    patients = make_cohort(6, 60, seed=1)
    patients.expression.T.round(3).rename_axis("gene").to_csv(FIXTURES / "new_expression.tsv", sep="\t")
    patients.clinical.to_csv(FIXTURES / "new_clinical.tsv", sep="\t")


def new_patients():
    return load_cohort(expression=FIXTURES / "new_expression.tsv", clinical=FIXTURES / "new_clinical.tsv")


def write_fixture(name):
    path = FIXTURES / f"{name}.prognos"
    path.write_bytes(model_file(name))
    table = predict(new_patients(), model=path).tables["predictions"].drop(columns=["suitable", "note"])
    table.to_csv(path.with_suffix(".tsv"), sep="\t", index=False, float_format="%.10g")


def write_example():
    """The example patient is left out of the training, as a clinician's would be."""
    cohort = load_cohort(example="breast_norway_gse4335")
    own = np.asarray(cohort.samples == EXAMPLE_PATIENT)
    (EXAMPLE / "example.prognos").write_bytes(fit(cohort.take(~own), jobs=1).files[MODEL_FILE])
    # GCT 1.3 holds the clinical values above the genes, so that one file is the whole patient.
    patient = cohort.take(own)
    rows = pd.concat([patient.clinical[list(cohort.covariates)].iloc[0], patient.expression.iloc[0]])
    head = f"#1.3\n{len(cohort.genes)}\t1\t0\t{len(cohort.covariates)}\nid\t{EXAMPLE_PATIENT}\n"
    body = rows.to_csv(sep="\t", header=False, float_format="%.10g", na_rep="NA", lineterminator="\n")
    (EXAMPLE / "example_patient.gct").write_text(head + body)


if __name__ == "__main__":
    if not sys.argv[1:]:
        write_patients()
    for name in sys.argv[1:] or [*NAMES, "example"]:
        write_example() if name == "example" else write_fixture(name)
        print(name)
