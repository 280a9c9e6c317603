"""Several cohorts: side by side, and the evidence of all pooled."""

from collections.abc import Callable
from functools import partial

import streamlit as st

from pages.frame.across_page import Chosen, need_cohorts
from pages.frame.shell import header
from pages.frame.validated import VALIDATED_VIEWS
from pages.inputs.across.factor import ASKED, factor_fields
from pages.inputs.model_input import cached, loaded_training, model_input, open_model
from pages.state.session import current_tab
from pages.views.pooled import FACTOR_VIEWS, GENE_VIEWS
from pages.views.result import lazy_tabs
from pages.views.text import guarded, md
from prognos_core.analyses.across.lined_up.overview_telling import line_up
from prognos_core.analyses.across.pool.factor_telling import pool
from prognos_core.analyses.across.pool.genes_telling import pool_genes
from prognos_core.analyses.across.transfer.every_method_telling import cross_cohort
from prognos_core.analyses.across.transfer.frozen_model_telling import external_across
from prognos_core.data.cohorts import SEVERAL


def frozen_model(chosen: Chosen) -> None:
    with st.columns(2)[0].container(gap="xsmall"):
        source = model_input()
    if source is None:
        st.info("Open a model that was trained on another cohort.", icon=":material/info:")
        st.page_link("pages/patient.py", label="Or freeze one on the Patient page", icon=":material/ac_unit:")
        return
    frozen, draft = open_model(source), current_tab().drafts.setdefault((SEVERAL, external_across.name), {})
    st.caption(md(f"Predicts {frozen.card.predicted()}. Trained on {frozen.card.trained_on()}."))
    situation = frozen.card.identity, *current_tab().workspace.cohorts
    # Only a file of release 0.1.0 cannot recognise its own patients.
    training = None if frozen.fingerprints else cached("training", situation, partial(loaded_training, frozen))
    draft |= {"model": source, "training": training}
    chosen.page(external_across, VALIDATED_VIEWS, ("model", "training"), label="Validate")


header("Across cohorts", "Each cohort on its own, then all pooled", "Does a finding hold in other patients?")
chosen = need_cohorts()
factor_form = partial(factor_fields, chosen.alike)
TASKS: dict[str, Callable[[], object]] = {
    "Line up": partial(chosen.at_once, line_up),
    "One factor": partial(chosen.page, pool, FACTOR_VIEWS, ASKED, factor_form),
    "Every gene": partial(chosen.page, pool_genes, GENE_VIEWS),
    "A frozen model": partial(frozen_model, chosen),
    "Every method": partial(chosen.page, cross_cohort),
}
task, tab = lazy_tabs(list(TASKS), "across")
with tab, guarded():
    TASKS[task]()
