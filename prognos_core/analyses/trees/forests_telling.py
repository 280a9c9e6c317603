"""The result of growing trees."""

import numpy as np
import pandas as pd

from prognos_core.analyses.base import analysis
from prognos_core.analyses.parts import performance_telling as held_out
from prognos_core.analyses.parts.gene_evidence_telling import gain_key
from prognos_core.analyses.parts.modelling_telling import of_models
from prognos_core.analyses.parts.performance import Performance
from prognos_core.analyses.result import Numbers, Result, Verdict
from prognos_core.analyses.trees import drawings
from prognos_core.analyses.trees.forests import TreeSettings, compute
from prognos_core.analyses.trees.patients import each_once
from prognos_core.data.cohort import Cohort
from prognos_core.data.labels import level_text
from prognos_core.data.outcome import Survival
from prognos_core.methods.catalogue import PITTMAN

# Title and text of each table, in the order in which they are listed.
_CAPTIONS = {
    "metagenes": (
        "Metagenes and the outcome",
        "The association is the Cox score z, or t for a class; above zero, a high score goes with the event.",
    ),
    "metagene_genes": ("Genes and loadings", ""),
    "metagene_scores": ("Metagene scores", ""),
    "metagene_clinical": ("Association with clinical variables", "Each FDR is over all metagenes."),
    "metagene_gene_sets": (
        "Enriched gene sets",
        "Sets that share two genes or more, by one-sided Fisher tests against the {genes:,} clustered genes. "
        "The FDR is over the sets, within a metagene.",
    ),
    "trees": ("The top trees", "Log-likelihoods are relative to no split."),
    "nodes": (
        "Nodes of the top trees",
        "Node 1 is the root, and node k has the children 2k and 2k + 1. The variable is the one that splits it.",
    ),
    "leaves": ("Each patient's leaf in each of the top trees", ""),
    "importance": (
        "Variable importance",
        "The weight of the trees that use a variable: on everyone, and in the subsamples with these metagenes.",
    ),
    "evidence": (
        "Weight of evidence",
        "Approximate natural logarithms of each model's likelihood over that of no split. A difference above 3 is "
        "strong. This measures fit; the held-out metrics measure prediction.",
    ),
    "curves": (
        "Held-out survival curves",
        "The probability of no event by each time, given none by the time in the column 'given'.",
    ),
    "patients": (
        "Each patient's held-out probability",
        "The probability of {predicted}, with its 95% interval, from {plan}.",
    ),
}


def _verdict(performance: Performance, cohort: Cohort) -> Verdict:
    main, rival = performance.models[0], performance.models[-1]
    if np.isnan(performance.metric().loc[main, "estimate"]):
        return Verdict("The trees could not be judged on held-out patients. The notes say why.")
    chance = held_out.against_chance(performance, main, cohort, plural=True)
    answer = f"In held-out patients, the {main} {chance}."
    verdict = Verdict(answer, [held_out.metric_key(performance, main, main.capitalize())])
    if np.isfinite((gain := performance.difference(rival).loc[main])["estimate"]):
        verdict.answer += f" They are {held_out.relation(gain)} {rival} regression."
        verdict.keys.append(held_out.metric_key(performance, rival, f"{rival[0].upper()}{rival[1:]} regression"))
        verdict.keys.append(gain_key("Paired difference", gain))
    return verdict


def _methods(numbers: Numbers, cohort: Cohort, settings: TreeSettings) -> str:
    leaves = "Weibull" if isinstance(cohort.outcome, Survival) else "Beta-Bernoulli"
    sources, metagenes = [cohort.label(name) for name in cohort.covariates], numbers["tables"].get("metagenes")
    split_on = ", ".join(sources if metagenes is None else [f"{len(metagenes)} metagenes", *sources])
    text = f"Bayesian trees with {leaves} leaves of at least {settings.min_leaf} patients split on {split_on}. "
    if metagenes is not None:
        text += f"Metagenes were the first singular factors of k-means clusters of {metagenes['genes'].sum():,} genes. "
    if settings.as_published:
        least = numbers["min_bayes_factor"]
        return f"{text}Splits needed a Bayes factor above {least:g}, and trees were weighted by likelihood. "
    text += (
        f"Each split was charged its prior probability. Predictions averaged forests grown on {settings.subsamples} "
        "subsamples of 63% of the training patients, and were recalibrated out of bag. The trees shown "
        "were grown on all patients. "
    )
    if numbers["clusterings"] > 1:
        text += f"The subsamples were shared among {numbers['clusterings']} clusterings, of which the first is shown. "
    return text


def _rule(cohort: Cohort, name: str, rule: str) -> str:
    """'er > 0.5' reads 'ER = positive' where the levels have names."""
    sign, _, limit = rule.removeprefix(name).strip().partition(" ")
    if sign == "=":
        return f"{cohort.label(name)} = {' or '.join(cohort.level(name, level) for level in limit.split(' or '))}"
    codes = np.unique(cohort.clinical[name].dropna())
    if len(codes) and all(cohort.level(name, code) != level_text(code) for code in codes):
        side = codes[(codes > float(limit)) == (sign == ">")]
        return f"{cohort.label(name)} = {' or '.join(cohort.level(name, code) for code in side)}"
    return f"{cohort.label(name)} {sign} {limit} {cohort.unit_of(name)}".strip()


def _labelled(table: pd.DataFrame, cohort: Cohort) -> pd.DataFrame | None:
    """With the clinical variables as a reader knows them, where that makes a difference."""
    if not cohort.labels or "variable" not in table:
        return None
    names = table["variable"].to_numpy()
    shown = table.assign(variable=np.where(table.get("kind") == "metagene", names, list(map(cohort.label, names))))
    if "rule" not in table:
        return shown
    rules, paths, places = list(table["rule"]), list(table["path"]), {}
    for at, (model, tree, node) in enumerate(table[["model", "tree", "node"]].to_numpy()):
        places[model, tree, node] = at
        if node > 1:
            parent = places[model, tree, node // 2]
            rules[at] = (
                _rule(cohort, names[parent], rules[at]) if table["kind"].iloc[parent] == "clinical" else rules[at]
            )
            paths[at] = f"{paths[parent]} and {rules[at]}" if node > 3 else rules[at]
    return shown.assign(rule=rules, path=paths)


def _add_figures(result: Result, cohort: Cohort, model: str) -> None:
    tree = drawings.first_split_tree(result, model)
    result.add_figure("tree", *drawings.tree_diagram(result, cohort, model, tree), drawings.TREES)
    for name, drawn in drawings.node_figures(result, cohort, model, tree, 1).items():
        result.add_figure(name, *drawn, drawings.TREES)
    for name, drawn in drawings.variable_figures(result, model).items():
        result.add_figure(name, *drawn, drawings.VARIABLES)
    result.add_figure("patients", *drawings.patients_overview(result, cohort), drawings.PATIENTS)
    if "metagenes" in result.tables:
        strongest = drawings.metagene_heatmap(result, cohort, result.tables["metagenes"]["metagene"][0])
        result.add_figure("metagene", *strongest, drawings.METAGENES)


@analysis("trees", "Survival trees", TreeSettings, compute)
def trees(numbers: Numbers, cohort: Cohort, settings: TreeSettings) -> Result:
    """Grow Bayesian trees on metagenes and clinical factors, and predict each patient from trees that did not see them.

    The main tables are patients, curves, nodes, importance, metagenes and metrics.
    """
    performance, tables = numbers["performance"], numbers["tables"]
    methods = _methods(numbers, cohort, settings) + held_out.validation_methods(cohort, settings)
    result = Result(_verdict(performance, cohort), methods=methods, citations=[PITTMAN])
    if settings.as_published:
        result.notes.append(
            "As published, splits are not charged for the search that found them: noise is split too, and the "
            "probabilities are too extreme. The weight of evidence favours whichever model has more variables to try."
        )
    plan, genes = each_once(settings.plan()).describe(), len(tables.get("metagene_genes", ()))
    for name, (title, text) in _CAPTIONS.items():
        if name in tables:
            text = text.format(predicted=cohort.predicted(), plan=plan, genes=genes)
            section = drawings.VARIABLES if name == "evidence" else ""
            result.add_table(name, tables[name], title, text, section, _labelled(tables[name], cohort))
    _add_figures(result, cohort, performance.models[0])
    held_out.add_metrics(result, cohort, performance, settings)
    held_out.add_roc(result, cohort, performance)
    held_out.add_probability_checks(result, performance)
    held_out.add_permutation_test(result, performance, settings)
    held_out.add_risk_groups(result, cohort, performance)
    return of_models(result, cohort)
