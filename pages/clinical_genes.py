"""Whether the genes add to the clinical variables."""

from pages.widgets.analysis_page import analysis_page, need_cohort
from pages.widgets.performance_views import performance_views
from pages.widgets.shell import header
from prognos_core.analyses.added_value import added_value

header(
    "Clinical + genes",
    "Regression and boosting with pre-validation (Šilhavá and Smrž 2010)",
    "Do the genes add anything to what the clinic already knows?",
)
cohort = need_cohort("genes", "outcome", "covariates", example="breast_norway_gse4335")
analysis_page(added_value, cohort, performance_views(cohort))
