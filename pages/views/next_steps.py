"""Where a result leads: another page or tab, with the inputs carried over."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import streamlit as st

from pages.state.session import current_tab
from pages.views.places import go_to
from pages.views.text import SHEET_WORDS, md
from prognos_core.analyses.catalogue import load_analysis
from prognos_core.analyses.cox.assumptions_telling import remedy_words
from prognos_core.analyses.cox.naming_telling import Names
from prognos_core.analyses.evaluation.added_value import gene_model
from prognos_core.analyses.honouring import refusal
from prognos_core.analyses.parts.modelling import model_for
from prognos_core.analyses.result import Result
from prognos_core.analyses.trees.forests import tree_models
from prognos_core.data.cohort import Cohort
from prognos_core.data.outcome import Survival
from prognos_core.methods.catalogue import MODELS


@dataclass(frozen=True)
class Step:
    """`settings` replace what the form of `analysis` holds. None leaves it as it is."""

    label: str
    analysis: str
    settings: dict[str, Any] | None = None
    state: dict[str, Any] = field(default_factory=dict)

    def take(self, cohort: Cohort) -> None:
        tab = current_tab()
        if self.settings is not None:
            slot = cohort.name, self.analysis
            typed = {name: value for name, value in tab.drafts.get(slot, {}).items() if name in SHEET_WORDS}
            tab.drafts[slot] = typed | self.settings
        tab.state |= self.state
        tab.reset_widgets()
        go_to(self.analysis)

    def offer(self, cohort: Cohort) -> None:
        if st.button(md(self.label), icon=":material/arrow_forward:"):
            self.take(cohort)


def picked_key(cohort: Cohort, gene: str) -> str:
    """Set in the tab's state for a gene that was chosen by this cohort's outcomes."""
    return f"survival/picked/{cohort.name}/{gene}"


def gene_curves(cohort: Cohort, gene: str) -> Step:
    return Step(f"Explore the curves of {gene}", "survival", {"by": f"gene:{gene}"}, {picked_key(cohort, gene): True})


def shared(settings: Any, analysis: str) -> dict[str, Any]:
    """Those of these settings that `analysis` has too, unless they are at their defaults."""
    own, other = settings.options(), load_analysis(analysis).settings.options()
    return {name: value for name, value in settings if name in other and value != own[name].default}


def _freeze(label: str, cohort: Cohort, settings: Any, name: str, model: Any) -> Step:
    """Freeze `model`, which the catalogue calls `name`, with the parameters that it was judged with."""
    usual = model_for(cohort, settings, name).get_params(deep=False)
    pairs = tuple(
        f"{name}.{parameter}={value}"
        for parameter, value in model.get_params(deep=False).items()
        if parameter not in ("network", "calibrate") and value != usual[parameter]
    )
    carried = shared(settings, "fit") | {"model": name, "set": pairs}
    if getattr(model, "coexpression", False):
        del carried["network"]
    return Step(label, "fit", carried)


def _after_split(result: Result, cohort: Cohort, settings: Any) -> list[Step]:
    kind, _, name = (settings.by or "").partition(":")
    if kind == "model":
        return [Step("Freeze this model", "fit", {"model": name, "seed": settings.seed})]
    return [Step("Adjust it in a Cox model", "cox")]


def _after_cox(result: Result, cohort: Cohort, settings: Any) -> list[Step]:
    return [Step("See its curves", "survival")]


def _after_subtypes(result: Result, cohort: Cohort, settings: Any) -> list[Step]:
    signature, steps = {"signature": settings.signature}, []
    if isinstance(cohort.outcome, Survival):
        steps.append(Step("Adjust the subtypes in a Cox model", "cox", signature | {"by": "subtype:nearest"}))
    if cohort.outcome is not None:
        steps.append(Step("Test it against random genes", "random-signatures", signature))
    return [*steps, Step("Freeze this signature", "fit", signature | {"model": "ntp", "distance": settings.distance})]


def _after_ranking(result: Result, cohort: Cohort, settings: Any) -> list[Step]:
    return [Step("Test NetRank on held-out patients", "markers", shared(settings, "markers"))]


def _after_markers(result: Result, cohort: Cohort, settings: Any) -> list[Step]:
    return [_freeze("Freeze the NetRank model", cohort, settings, "netrank", settings.model(cohort))]


def _after_trees(result: Result, cohort: Cohort, settings: Any) -> list[Step]:
    title, model = next(iter(tree_models(cohort, settings).items()))
    return [_freeze(f"Freeze the {title}", cohort, settings, "trees", model)]


def _after_added_value(result: Result, cohort: Cohort, settings: Any) -> list[Step]:
    model = gene_model(cohort, settings, "prevalidated", settings.genes)
    return [_freeze("Freeze the combined model", cohort, settings, "prevalidated", model)]


def _after_comparison(result: Result, cohort: Cohort, settings: Any) -> list[Step]:
    """The leader of the board, which is never the control of random genes."""
    board = result.tables["leaderboard"]["model"]
    steps = []
    for name in board[board.isin(MODELS.keys() - {"random"})].head(1):
        own = tuple(pair for pair in settings.set if pair.startswith(f"{name}."))
        # With a signature, fit would freeze its classes and not the risk model that was compared.
        if name != "ntp" or settings.signature is None:
            carried = shared(settings, "fit") | {"model": name, "set": own}
            # One patient has no cohort for a score to be standardised on.
            without = ", without the scores that were covariates here" if settings.covariate_scores else ""
            steps.append(Step(f"Freeze the leader{without}: {MODELS[name].title}", "fit", carried))
    return steps


_AFTER: dict[str, Callable[[Result, Cohort, Any], list[Step]]] = {
    "survival": _after_split,
    "cox": _after_cox,
    "ntp": _after_subtypes,
    "rank": _after_ranking,
    "markers": _after_markers,
    "trees": _after_trees,
    "added-value": _after_added_value,
    "compare": _after_comparison,
}


def remedies(result: Result, cohort: Cohort, settings: Any) -> list[Step]:
    """The same analysis again, with what one of its cautions asks for."""
    if result.provenance.analysis != "cox" or not result.numbers or not (remedy := result.numbers.get("remedy")):
        return []
    changed = dict(settings) | {remedy["setting"]: (*getattr(settings, remedy["setting"]), remedy["factor"])}
    return [Step(remedy_words(result.numbers, Names(result.numbers, cohort)), "cox", changed)]


def steps_after(result: Result, cohort: Cohort, settings: Any) -> list[Step]:
    after = _AFTER.get(result.provenance.analysis)
    return [step for step in after(result, cohort, settings) if not refusal(step.analysis, cohort)] if after else []
