"""The cohorts that come with Prognos."""

from dataclasses import dataclass, field
from typing import Any

from prognos_core.data.labels import label_key


@dataclass(frozen=True)
class Example:
    """A bundled or simulated cohort.

    Attributes:
        signature: The name of a bundled signature that suits it.
        truth: A clinical column with known labels for that signature.
        genes: Whether it has an expression matrix.
        defaults: Data settings that hold unless the user gives others.
    """

    title: str
    description: str
    credit: str
    disease: str = ""
    signature: str | None = None
    truth: str | None = None
    synthetic: bool = False
    genes: bool = True
    defaults: dict[str, Any] = field(default_factory=dict)


def _survival(event: str, unit: str, *covariates: str) -> dict[str, Any]:
    return {"time": "time", "event": "event", "event_name": event, "time_unit": unit, "covariates": covariates}


_SURVSET = "from SurvSet 0.2.11 (GPL-3)"
_SIMULATED = "Simulated after Boulesteix et al. 2008; no real patients"

EXAMPLES: dict[str, Example] = {
    "breast_unc_gse1992": Example(
        "Breast cancer, UNC",
        "124 patients followed for relapse, with 15,528 genes, age, ER status, nodes, grade and stage.",
        f"Hu et al. 2006, GEO GSE1992; {_SURVSET}",
        disease="Breast cancer",
        signature="vantveer_er",
        truth="er",
        defaults=_survival("relapse", "months", "age", "er", "node", "grade", "t_stage"),
    ),
    "breast_norway_gse4335": Example(
        "Breast cancer, Norway",
        "115 patients followed for survival, with 12,793 genes, age, ER status, grade and TNM stage.",
        f"Sorlie et al. 2003, GEO GSE4335; {_SURVSET}",
        disease="Breast cancer",
        signature="smid_breast_subtypes",
        defaults=_survival("death", "months", "age", "er", "n_stage", "grade", "t_stage", "metastasis"),
    ),
    "breast_duke_gse3143": Example(
        "Breast cancer, Duke",
        "158 patients followed for survival, with 8,659 genes and the ER level.",
        f"Bild et al. 2006 and Pittman et al. 2004, GEO GSE3143; {_SURVSET}",
        disease="Breast cancer",
        signature="sotiriou_grade",
        defaults=_survival("death", "months", "er_level"),
    ),
    "breast_vantveer78": Example(
        "Breast cancer, van 't Veer",
        "78 patients followed for metastasis, with 3,000 genes and no clinical variables.",
        f"van 't Veer et al. 2002; {_SURVSET}",
        disease="Breast cancer",
        signature="sotiriou_grade",
        defaults=_survival("metastasis", "years"),
    ),
    "leukemia_golub_train": Example(
        "Leukaemia, Golub",
        "38 patients with ALL or AML, with 2,133 genes. The Golub signature came from them, so they cannot test it.",
        "Golub et al. 1999; from multtest 2.54 (LGPL)",
        disease="Acute leukaemia",
        signature="golub_all_aml",
        truth="class",
        defaults={"label": "class"},
    ),
    "clinical_rotterdam": Example(
        "Breast cancer, Rotterdam",
        "2,982 patients followed for relapse, with death before relapse as a competing event. Clinical data only.",
        "Royston and Altman 2013; from R's survival 3.5-3 (LGPL)",
        disease="Breast cancer",
        genes=False,
        defaults=_survival("relapse", "years", "node", "age", "er", "grade", "t_stage")
        | {"time": "cr_time", "event": "cr_cause", "competing_value": "2", "competing_name": "death"},
    ),
    "synthetic_redundant": Example(
        "Synthetic: genes repeat the clinic",
        "Synthetic data in which genes and clinical variables carry the same information.",
        _SIMULATED,
        disease="None: the patients are simulated",
        synthetic=True,
    ),
    "synthetic_complementary": Example(
        "Synthetic: genes add to the clinic",
        "Synthetic data in which genes reveal the cases that clinical variables miss.",
        _SIMULATED,
        disease="None: the patients are simulated",
        synthetic=True,
    ),
}

_LEVELS = {"er": ("negative", "positive"), "node": ("negative", "positive"), "metastasis": ("absent", "present")}
_LEVELS |= {"meno": ("before", "after"), "hormone": ("no", "yes"), "chemo": ("no", "yes")}
# The display names of the examples' columns. A column means the same in each example that has it.
EXAMPLE_LABELS = {
    "age": "Age",
    label_key("age", ""): "years",
    "er": "ER",
    "er_level": "ER level",
    "node": "Lymph nodes",
    "grade": "Grade",
    "t_stage": "T stage",
    "n_stage": "N stage",
    "metastasis": "Distant metastasis",
    "histology": "Histology",
    "lymph_nodes": "Positive lymph nodes",
    "er_fmol": "ER concentration",
    "pgr_fmol": "PR concentration",
    **{label_key(name, ""): "fmol/l" for name in ("er_fmol", "pgr_fmol")},
    "meno": "Menopause",
    "hormone": "Hormone therapy",
    "chemo": "Chemotherapy",
    "year": "Year of surgery",
    **{f"z{number}": f"Clinical factor {number}" for number in range(1, 6)},
    **{label_key(name, str(code)): level for name, levels in _LEVELS.items() for code, level in enumerate(levels)},
}
