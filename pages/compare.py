"""All methods on the same splits, and two checks against fooling oneself."""

from pages.frame.analysis_page import analysis_page, need_cohort
from pages.frame.shell import header
from pages.state.session import current_tab
from pages.views.performance import performance_views
from pages.views.result import lazy_tabs
from prognos_core.analyses.evaluation.compare import COMPARATORS, CompareSettings
from prognos_core.analyses.evaluation.compare_telling import compare
from prognos_core.analyses.evaluation.overfitting_telling import overfitting
from prognos_core.analyses.evaluation.random_signatures_telling import random_signatures
from prognos_core.analyses.rivals.scores import suggested
from prognos_core.analyses.rivals.scores_telling import scores
from prognos_core.data.outcome import Classes

header(
    "Compare",
    "Every method on the same splits",
    "Which model predicts best, and does any of them beat the clinical variables or random genes?",
)
cohort = need_cohort("genes", "outcome", example="breast_norway_gse4335")
drafts = current_tab().drafts
if isinstance(cohort.outcome, Classes):
    drafts.setdefault((cohort.name, compare.name), {"models": (*CompareSettings().models, *COMPARATORS)})
signature = drafts.get((cohort.name, "ntp"), {}).get("signature")
drafts.setdefault((cohort.name, random_signatures.name), {"signature": signature})

task, tab = lazy_tabs(["Compare models", scores.title, overfitting.title, random_signatures.title], "compare_task")
with tab:
    if task == scores.title:
        if (cohort.name, scores.name) not in drafts:
            drafts[cohort.name, scores.name] = {"scores": suggested(cohort)}
        analysis_page(scores, cohort)
    elif task == overfitting.title:
        analysis_page(overfitting, cohort, label="Check")
    elif task == random_signatures.title:
        analysis_page(random_signatures, cohort, label="Check")
    else:
        analysis_page(compare, cohort, performance_views(cohort))
