"""Choosing a factor, and how to split patients by it."""

from collections.abc import Callable
from typing import Any

import numpy as np
import streamlit as st

from pages.inputs.file_input import file_input
from pages.inputs.score_input import own_scores_input
from pages.state.session import LONGEST_LIST, current_tab, remembered
from pages.views.text import md
from prognos_core.analyses.honouring import refusal
from prognos_core.analyses.parts.modelling import MODEL_LABELS, model_names
from prognos_core.analyses.rivals.own_scores import default_class, is_model
from prognos_core.analyses.survival.division import natural_split
from prognos_core.analyses.survival.factors import Factor, clinical_factors, default_factor, find_gene, first_gene
from prognos_core.analyses.survival.naming import KINDS, Factors, FactorSettings
from prognos_core.analyses.survival.scores import SUBTYPE_CALLS
from prognos_core.analyses.survival.split import SurvivalSettings
from prognos_core.analyses.titles import class_words
from prognos_core.data.cohort import Cohort
from prognos_core.data.errors import some
from prognos_core.data.sources.source import source_digest
from prognos_core.readers.genes.published_scores import SCORE_TITLES
from prognos_core.readers.genes.signature import read_signature
from prognos_core.stats.survival.cut_points import can_search, candidate_cuts

_SPLITS = {"levels": "Values", "median": "Median", "quantiles": "Quantiles", "cut": "Slider", "best": "Best cut"}
_NOTHING = "nothing"
# Mostly proliferation genes, which mean something in any cancer.
_FIRST_SIGNATURE = "sotiriou_grade"


def _as_fields(settings: dict[str, Any]) -> dict[str, Any]:
    """A run's settings, under the names of the widgets that show them."""

    def of_kind(name: str, kind: str) -> list[str]:
        return [each.removeprefix(kind) for each in values[name] if each.startswith(kind)]

    values = {name: value for name, value in settings.items() if value is not None}
    values |= {f"{name}/few": values[name] for name in ("split", "then_split") if name in values}
    if "adjust" in values:
        values["adjust_scores"] = of_kind("adjust", "score:")
        values |= {"adjust": of_kind("adjust", "clinical:"), "adjust_genes": of_kind("adjust", "gene:")}
    if "subgroups" in values:
        values["subgroups"] = of_kind("subgroups", "clinical:")
    return values


class FactorForm:
    """The widgets of the Survival page. A `prefix` of 'then_' means the second factor."""

    def __init__(self, cohort: Cohort) -> None:
        tab = current_tab()
        self.cohort, self.kept = cohort, tab.workspace.scores(cohort)
        self._scope = f"survival/{cohort.name}"
        # A draft means that the user has gone back to a run, or on to one that was started elsewhere.
        for slot in ((cohort.name, "survival"), (cohort.name, "cox")):
            if slot in tab.drafts:
                tab.state[self._scope] = _as_fields(tab.drafts.pop(slot))
        if self._scope not in tab.state:
            run = tab.runs.get((cohort.name, "survival"))
            tab.state[self._scope] = _as_fields(dict(run.settings)) if run else {}
        self.values: dict[str, Any] = tab.state[self._scope]
        self._widgets, self._offered_own = self._scope, False

    def ask(self, widget: Callable[..., Any], label: str, name: str, default: Any, **arguments: Any) -> Any:
        return remembered(widget, label, name, default, values=self.values, scope=self._widgets, **arguments)

    def common(self) -> dict[str, Any]:
        """The settings that scores depend on, as they stand."""
        options = FactorSettings.options()
        return {
            name: self.values.get(name, options[name].default)
            for name in ("metagenes", "seed", "own_scores", "average_absent")
        }

    def score_names(self) -> dict[str, str]:
        """The user's own scores, then the published ones, with their titles."""
        return {name: name for name in FactorSettings(**self.common()).own_names()} | SCORE_TITLES

    def own_scores(self) -> None:
        """Asks for the files of the user's own scores, unless the page has already done so."""
        if not self._offered_own:
            option, self._offered_own = FactorSettings.options()["own_scores"], True
            self.values[option.name] = own_scores_input(option, self.values, self.cohort, self._scope)
            if any(map(is_model, self.values[option.name])):
                option = FactorSettings.options()["average_absent"]
                self.ask(st.checkbox, option.title, option.name, False, help=md(option.help))

    def number(self, name: str, **arguments: Any) -> Any:
        """A number as its setting declares it."""
        option = SurvivalSettings.options()[name]
        bounds = {"min_value": option.low, "max_value": option.high}
        arguments = {key: option.kind(bound) for key, bound in bounds.items() if bound is not None} | arguments
        return self.ask(st.number_input, option.title, name, option.default, help=md(option.help), **arguments)

    def factors(self) -> Factors:
        return Factors(self.cohort, FactorSettings(**self.common()), self.kept)

    def factor(self, label: str, prefix: str = "", models: bool = True) -> dict[str, Any]:
        """The settings that name a factor. A second factor may be none. A Cox model takes no `models`."""
        cohort = self.cohort
        kinds = [kind for kind in KINDS if len(clinical_factors(cohort) if kind == "clinical" else cohort.genes)]
        kinds = [kind for kind in kinds if kind != "model" or (models and not refusal("validate", cohort))]
        start = self.factors().parse(self.values.get(f"{prefix}by") or ("" if prefix else default_factor(cohort)))
        kinds = [_NOTHING, *kinds] if prefix else kinds
        titles = {_NOTHING: "Nothing"} | KINDS
        first = start[0] if start[0] in kinds and start[1] else kinds[0]
        kind = self.ask(st.selectbox, label, f"{prefix}kind", first, options=kinds, format_func=titles.get)
        if kind == _NOTHING:
            return {}
        chosen: dict[str, Any] = {}
        if kind == "score" and not self._offered_own:
            with st.popover("Your own scores", type="tertiary"):
                self.own_scores()
        if kind in ("signature", "subtype"):
            option = SurvivalSettings.options()[f"{prefix}signature"]
            suited = current_tab().drafts.get((cohort.name, "ntp"), {}).get("signature")
            self.values.setdefault(option.name, suited or _FIRST_SIGNATURE)
            source = self.values[option.name] = file_input(option, self.values, cohort, self._scope)
            if source is None:
                return {f"{prefix}by": f"{kind}:"}
            chosen[option.name] = source
            # While a file is replaced the later widgets vanish, and under their old keys they would come back blank.
            self._widgets += f"/{source_digest(source)}"
        names, default = self._names(kind, chosen.get(f"{prefix}signature"))
        name = start[1] if start[0] == kind and start[1] in names else default
        title = {"signature": "Class", "subtype": "Calls", "score": "Score"}.get(kind, KINDS[kind])
        title = f"Second {title.lower()}" if prefix else title
        if kind == "gene" and len(names) > LONGEST_LIST:
            style = {
                "placeholder": "Type a gene, then Enter",
                "icon": ":material/search:",
                "label_visibility": "collapsed",
            }
            typed = self.ask(st.text_input, title, f"{prefix}typed_gene", name, **style)
            name = find_gene(cohort, typed.strip() or name)
        elif len(names) > 1 or kind != "signature":
            name = self.ask(
                st.selectbox,
                title,
                f"{prefix}name/{kind}",
                name,
                options=list(names),
                format_func=names.get,
                label_visibility="visible" if chosen else "collapsed",
            )
        return chosen | {f"{prefix}by": f"{kind}:{name}"}

    def _names(self, kind: str, signature: Any) -> tuple[dict[str, str], str]:
        """The choices with their labels, and the one to start with."""
        names: dict[str, str]
        start: str | None = None
        if kind == "gene":
            names, start = {gene: gene for gene in sorted(self.cohort.genes)}, first_gene(self.cohort)
        elif kind == "clinical":
            names = {name: self.cohort.label(name) for name in clinical_factors(self.cohort)}
        elif kind == "metagene":
            with st.spinner("Clustering the genes"):
                metagenes = self.factors().metagenes()
            names = {n: f"{n}: {some(f.members['gene'], 2)}" for n, f in metagenes.items() if f.members is not None}
        elif kind == "signature":
            read = read_signature(signature)
            names, start = {name: class_words(name) for name in read.classes}, default_class(read)
        elif kind == "score":
            names = self.score_names()
        elif kind == "subtype":
            names = SUBTYPE_CALLS
        else:
            names = {name: MODEL_LABELS[name] for name in model_names(self.cohort)}
            start = "ridge"
        return names, start if start in names else next(iter(names))

    def split(self, chosen: dict[str, Any], prefix: str = "") -> dict[str, Any]:
        """The settings that say where a number is cut. Categories need none."""
        text, factors = chosen.get(f"{prefix}by"), self.factors()
        if text is None or factors.parse(text)[0] == "model":
            return {}
        factor = factors.get(text, chosen.get(f"{prefix}signature"))
        if not factor.numeric:
            return {}
        natural = natural_split(factor)
        options = [split for split in _SPLITS if split != ("quantiles" if natural == "levels" else "levels")]
        if not can_search(self.cohort.survival()):
            options = [split for split in options if split not in ("cut", "best")]
        split = self.ask(
            st.segmented_control,
            "Second split" if prefix else "Split",
            f"{prefix}split/few" if natural == "levels" else f"{prefix}split",
            natural,
            options=options,
            format_func=_SPLITS.get,
            required=True,
            size="small",
            label_visibility="collapsed",
        )
        if split == "cut":
            return {f"{prefix}cut": self._cut(factor, prefix)}
        groups = {f"{prefix}groups": self.number(f"{prefix}groups")} if split == "quantiles" else {}
        return groups | ({} if split == natural else {f"{prefix}split": split})

    def _cut(self, factor: Factor, prefix: str) -> float:
        values = factor.values.dropna().to_numpy()
        cuts = candidate_cuts(values)
        low, high = (cuts[0], cuts[-1]) if len(cuts) > 1 else (values.min(), values.max())
        decimals = max(int(2 - np.floor(np.log10(high - low))), 0)
        step = 10.0**-decimals
        low, high = (round(float(end), decimals) for end in (low + step / 2, high - step * (high == values.max())))
        earlier = self.values.pop(f"{prefix}cut", None)
        middle = round(float(np.median(values)), decimals) if earlier is None else earlier
        cut = self.ask(
            st.slider,
            md(f"Cut {factor.labelled(self.cohort).name} at"),
            f"{prefix}cut/{factor.kind}/{factor.name}",
            min(max(middle, low), high),
            min_value=low,
            max_value=high,
            step=step,
            format=f"%.{decimals}f",
        )
        return round(cut, decimals)
