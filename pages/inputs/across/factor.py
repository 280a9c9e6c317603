"""Choosing the factor to pool, and what to adjust it for."""

from typing import Any

import streamlit as st

from pages.inputs.file_input import file_input
from pages.inputs.score_input import own_scores_input
from pages.state.session import current_tab, remembered
from prognos_core.analyses.across.lined_up.lining import shared_columns
from prognos_core.analyses.across.pool.factor import PoolSettings
from prognos_core.analyses.rivals.own_scores import default_class
from prognos_core.analyses.survival.factors import clinical_factors, first_gene
from prognos_core.analyses.survival.naming import KINDS
from prognos_core.analyses.titles import class_words
from prognos_core.data.cohorts import Cohorts
from prognos_core.readers.genes.published_scores import SCORE_TITLES
from prognos_core.readers.genes.signature import read_signature

# The settings that `factor_fields` asks for, or that cannot be pooled.
ASKED = ("by", "adjust", "signature", "own_scores", "metagenes")
_ADJUSTING = {"own": "Each cohort's covariates", "chosen": "The same in every cohort", "none": "Nothing"}


def _fields(draft: dict[str, Any]) -> dict[str, Any]:
    """What the widgets hold. They follow the draft if that was set from elsewhere, as by going back to a run."""
    fields = current_tab().state.setdefault("across/factor", {})
    if draft.get("by") and fields.get("made") != (draft["by"], adjust := draft.get("adjust")):
        kind, _, name = draft["by"].partition(":")
        how = "own" if adjust is None else "chosen" if adjust else "none"
        fields |= {"kind": kind, kind: name, "how": how, "adjust": list(adjust or ())}
    return fields


def factor_fields(cohorts: Cohorts, draft: dict[str, Any]) -> None:
    fields, options = _fields(draft), PoolSettings.options()

    def ask(widget: Any, label: str, name: str, default: Any, **arguments: Any) -> Any:
        return remembered(widget, label, name, default, values=fields, scope="across/factor", **arguments)

    def choose(label: str, name: str, titles: dict[str, str], first: str | None = None) -> str:
        return ask(st.selectbox, label, name, first or next(iter(titles)), options=list(titles), format_func=titles.get)

    named = [name for cohort in cohorts for name in clinical_factors(cohort)]
    columns = {name: cohorts.label(name) for name in named if named.count(name) > 1}
    genes = sum(len(cohort.genes) > 0 for cohort in cohorts) > 1
    offered = {"gene": genes, "score": genes, "signature": genes, "clinical": bool(columns)}
    kinds = {kind: KINDS[kind] for kind, possible in offered.items() if possible} or {"gene": KINDS["gene"]}
    scores = {name: name for name in PoolSettings(own_scores=draft.get("own_scores", ())).own_names()} | SCORE_TITLES
    first, second, third = st.columns(3)
    with first:
        kind = choose("Factor", "kind", kinds)
    with second:
        if kind == "gene":
            start = first_gene(cohorts[0]) or next(iter(cohorts.genes), "")
            name = ask(st.text_input, "Gene", kind, start, icon=":material/search:").strip() or start
        elif kind == "score":
            name = choose("Score", kind, scores)
        elif kind == "clinical":
            name = choose("Column", kind, columns)
        else:
            draft["signature"] = draft.get("signature") or "sotiriou_grade"
            source = draft["signature"] = file_input(options["signature"], draft, cohorts, "across/pool")
            read = read_signature(source) if source else None
            classes = {each: class_words(each) for each in read.classes} if read else {}
            name = choose("Class", kind, classes, default_class(read)) if read and len(classes) > 1 else ""
    with third:
        how, adjust = choose("Adjust for", "how", _ADJUSTING), ()
        if how == "chosen":
            shared = {f"clinical:{each}": cohorts.label(each) for each in shared_columns(cohorts)}
            shared |= {f"score:{each}": title for each, title in scores.items() if genes}
            style = {"options": list(shared), "format_func": shared.get, "label_visibility": "collapsed"}
            hint = "Choose" if shared else "None is shared: match columns above"
            adjust = tuple(ask(st.multiselect, "Adjust for these", "adjust", [], placeholder=hint, wrap=True, **style))
    if kind == "score" or (how == "chosen" and genes):
        with st.popover("Your own scores", type="tertiary"):
            own = own_scores_input(options["own_scores"], draft, cohorts, "across/pool")
        if own != tuple(draft.get("own_scores", ())):
            draft["own_scores"] = own
            st.rerun()
    draft["by"], draft["adjust"] = fields["made"] = f"{kind}:{name}", None if how == "own" else adjust
