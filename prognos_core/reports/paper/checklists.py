"""Which items of the REMARK and TRIPOD guidelines a report covers. The short wordings are ours."""

from collections.abc import Callable, Mapping, Sequence

import pandas as pd

from prognos_core.analyses.result import Result
from prognos_core.data.cohort import Cohort
from prognos_core.data.outcome import Survival
from prognos_core.reports.finished.of_result import SUMMARY
from prognos_core.reports.finished.patients import characteristics
from prognos_core.reports.finished.table import Table
from prognos_core.reports.paper.exhibits import TABLE, Exhibit

CITATIONS = (
    "McShane LM et al. (2005). Reporting recommendations for tumor marker prognostic studies (REMARK). "
    "Journal of the National Cancer Institute 97(16): 1180-1184.",
    "Collins GS et al. (2015). Transparent reporting of a multivariable prediction model for individual prognosis "
    "or diagnosis (TRIPOD). Annals of Internal Medicine 162(1): 55-63.",
)

FLOW, _PATIENTS = "Table 1", "patients"
# Item, topic, what a report must hold to speak to it, and what the authors must add even then.
_Item = tuple[str, str, str, str]
_REMARK: tuple[_Item, ...] = (
    ("1", "Marker, objectives and prior hypotheses", "", ""),
    ("2", "Patients, their source and eligibility", "", ""),
    ("3", "Treatments and how they were chosen", "", ""),
    ("4", "Specimens and their storage", "", ""),
    ("5", "Assay and its quality control", "", ""),
    ("6", "Case selection, period and follow-up", "follow_up", "selection and dates"),
    ("7", "Endpoints", "outcome", "the clinical definition"),
    ("8", "Candidate variables", "covariates", "any that were considered and not used"),
    ("9", "Rationale for the sample size", "", ""),
    ("10", "Statistical methods", "methods", "checks of model assumptions"),
    ("11", "Handling of marker values and cut-points", "methods", "any preparation before upload"),
    ("12", "Patient flow and events", "flow", "exclusions before upload"),
    ("13", "Baseline characteristics and missing values", "baseline", "the marker's own distribution"),
    ("14", "Marker against standard prognostic variables", "by_marker", "whether these groups are of the marker"),
    ("15", "Univariable relation of marker and outcome", "crude", "the effect of the marker of interest"),
    ("16", "Multivariable effects with intervals", "adjusted", "which analysis is the key one"),
    ("17", "Marker effect beside the standard variables", "adjusted", "whether the standard variables are all there"),
    ("18", "Sensitivity analyses and internal validation", "validation", "sensitivity analyses"),
    ("19", "Interpretation and limitations", "", ""),
    ("20", "Implications", "", ""),
)
_TRIPOD: tuple[_Item, ...] = (
    ("1-3", "Title, abstract, background and objectives", "", ""),
    ("4", "Source of the data and dates", "", ""),
    ("5", "Setting, eligibility and treatments", "", ""),
    ("6", "Outcome and its assessment", "outcome", "definition and blinding"),
    ("7", "Predictors and their assessment", "covariates", "measurement and blinding"),
    ("8", "How the study size was reached", "", ""),
    ("9", "Missing data", "baseline", "why values are missing, and how each analysis treated them"),
    ("10", "Model building, validation and measures", "validation_methods", ""),
    ("11", "Risk groups", "groups", ""),
    ("12", "Differences between development and validation", "external", "setting and eligibility"),
    ("13a", "Patient flow", "flow", "exclusions before upload"),
    ("13b", "Patient characteristics", "baseline", ""),
    ("13c", "Validation against development population", "external", ""),
    ("14", "Patients and events in each analysis", "outcome", "unadjusted associations, if examined"),
    ("15", "The full model and how to use it", "equation", "where the model file can be had"),
    ("16", "Performance with intervals", "validation", ""),
    ("17", "Model updating", "recalibration", ""),
    ("18-20", "Limitations, interpretation and implications", "", ""),
    ("21", "Supplementary resources", "methods", "where the data and the zip can be had"),
    ("22", "Funding", "", ""),
)


def _held(cohorts: Sequence[Cohort], results: Sequence[Result], printed: Mapping[str, Exhibit]) -> dict[str, str]:
    """What the report prints, and where."""

    def labels(has: Callable[[Exhibit], object]) -> str:
        return ", ".join(label for label, exhibit in printed.items() if has(exhibit))

    def tables(has: Callable[[Table], object]) -> str:
        return labels(lambda each: each.name != "subgroups" and isinstance(table := each.make(), Table) and has(table))

    def named(*names: str, of: str = "") -> str:
        return labels(lambda each: each.kind == TABLE and each.name in names and of in ("", _analysis(each)))

    def ratios(kind: str) -> str:
        return tables(lambda table: any(title.startswith(kind) for title in table.spanners))

    variables = any(cohort.covariates for cohort in cohorts)
    measured = named(SUMMARY, "metrics", "measures") or named("performance", of="scores")
    adjusted = ", ".join(filter(None, [ratios("Adjusted"), named("adjusted_ratio")]))
    return {
        "flow": FLOW if cohorts else "",
        "baseline": named("baseline", of=_PATIENTS) if any(map(characteristics, cohorts)) else "",
        "covariates": "Patients" if variables else "",
        "outcome": "Patients" if any(cohort.outcome is not None for cohort in cohorts) else "",
        "follow_up": (
            named("baseline", of=_PATIENTS) if any(isinstance(each.outcome, Survival) for each in cohorts) else ""
        ),
        "methods": "Methods" if any(result.methods for result in results) else "",
        "by_marker": named("baseline", of="survival"),
        "crude": ", ".join(filter(None, [named("hazard_ratios", of="survival"), ratios("Crude")])),
        "adjusted": adjusted,
        "validation": measured,
        "validation_methods": "Methods" if measured else "",
        "groups": labels(lambda each: each.kind != TABLE and each.name.startswith("risk_groups")),
        "external": named("populations"),
        "recalibration": named("recalibration"),
        "equation": named("equation"),
        "card": named("card", of="fit"),
    }


def _analysis(exhibit: Exhibit) -> str:
    return exhibit.result.provenance.analysis if exhibit.result else _PATIENTS


def checklists(
    cohorts: Sequence[Cohort], results: Sequence[Result], printed: Mapping[str, Exhibit]
) -> dict[str, pd.DataFrame]:
    """For each guideline: item, topic, status (covered, in part, or left to the authors) and where.

    `printed` has the report's figures and tables by their labels.
    """
    held = _held(cohorts, results, printed)

    def row(item: str, topic: str, needs: str, rest: str) -> tuple[str, ...]:
        if needs == "equation" and not held[needs]:
            needs, rest = "card", f"the model itself, which is not printed, and {rest}"
        if not (where := held.get(needs)):
            return item, topic, "left to the authors", ""
        return (item, topic, "in part", f"{where}. Add: {rest}.") if rest else (item, topic, "covered", f"{where}.")

    return {
        name: pd.DataFrame([row(*item) for item in items], columns=["item", "topic", "status", "where"])
        for name, items in (("REMARK", _REMARK), ("TRIPOD", _TRIPOD))
    }
