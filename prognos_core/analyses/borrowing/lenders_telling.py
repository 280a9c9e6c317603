"""What a result says of the cohorts that its models borrowed from."""

from prognos_core.analyses.result import Numbers, Result
from prognos_core.analyses.titles import models_named
from prognos_core.data.cohort import Cohort
from prognos_core.data.errors import counted, some
from prognos_core.data.event_names import UNNAMED_EVENT
from prognos_core.data.outcome import Survival
from prognos_core.methods.borrowing import PRIOR_UNRELATED, SLOPE_SD, USUAL_SLOPE
from prognos_core.stats.intervals import ratio_interval

SECTION = "Borrowed cohorts"


def add_borrowing(result: Result, numbers: Numbers, cohort: Cohort) -> None:
    if not (borrowed := numbers.get("borrowed")):
        return
    lenders, target, verdict = borrowed["lenders"], cohort.target(), result.verdict
    who, patients = models_named(*borrowed["borrowers"]), counted(int(lenders["patients"].sum()), "patient")
    learned = f"{who} also learned from {patients} of {counted(len(lenders), 'other cohort')}"
    if borrowed["ratio"] is None:
        verdict.cautions.append(f"{learned}, whose genes had next to nothing in common to teach.")
    else:
        ratio = f"{'adjusted ' if cohort.covariates else ''}{target.ratio} ratio per SD"
        verdict.cautions.append(f"{learned}. Here the {ratio} of their score is {ratio_interval(*borrowed['ratio'])}.")
    own = target.noun if isinstance(target, Survival) else cohort.predicted()
    if own != UNNAMED_EVENT and (others := sorted(set(lenders["outcome"]) - {own, UNNAMED_EVENT})):
        verdict.cautions.append(f"Borrowing takes {some(others)} in other cohorts to go with {own} in this one.")
    if left_out := int(lenders["left_out"].sum()):
        result.notes.append(
            f"Not borrowed: {counted(left_out, 'sample')} of patients who are in this cohort, or who were borrowed "
            "already."
        )
    text = "None of these patients was tested. Left out are those who are also in this cohort, or would count twice."
    result.add_table("lenders", lenders, SECTION, text, SECTION)
    names = "; ".join(f"{row.cohort}, {counted(row.patients, 'patient')}" for row in lenders.itertuples())
    result.methods += (
        f" {who} borrowed from other cohorts ({names}), less any patient who was also in this one. Effects that those "
        f"cohorts shared in {borrowed['genes']:,} genes, each standardised within its cohort, were estimated by "
        "hierarchical ridge regression, averaged over independent effects and effects that follow co-expression. Their "
        f"sum entered each training fit as one variable, with a prior slope of {USUAL_SLOPE:g} (SD {SLOPE_SD}) or, "
        f"with probability {PRIOR_UNRELATED}, of 0."
    )
    result.citations += borrowed["credits"]
