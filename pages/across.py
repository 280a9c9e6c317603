"""Several cohorts: side by side, and the evidence of all pooled."""

from functools import partial

from pages.frame.across_page import need_cohorts
from pages.frame.shell import header
from pages.inputs.across.factor import ASKED, factor_fields
from pages.views.pooled import FACTOR_VIEWS, GENE_VIEWS
from pages.views.result import lazy_tabs
from pages.views.text import guarded
from prognos_core.analyses.across.lined_up.overview_telling import line_up
from prognos_core.analyses.across.pool.factor_telling import pool
from prognos_core.analyses.across.pool.genes_telling import pool_genes

header("Across cohorts", "Each cohort on its own, then all pooled", "Does a finding hold in other patients?")
chosen = need_cohorts()
factor_form = partial(factor_fields, chosen.alike)
TASKS = {
    "Line up": partial(chosen.at_once, line_up),
    "One factor": partial(chosen.page, pool, FACTOR_VIEWS, ASKED, factor_form),
    "Every gene": partial(chosen.page, pool_genes, GENE_VIEWS),
}
task, tab = lazy_tabs(list(TASKS), "across")
with tab, guarded():
    TASKS[task]()
