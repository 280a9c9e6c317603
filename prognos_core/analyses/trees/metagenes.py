"""What each metagene is: its genes, its ties to the outcome and to clinical variables, and its gene sets."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from scipy import stats

from prognos_core.data.cohort import Cohort
from prognos_core.data.outcome import Survival
from prognos_core.methods.trees.model import TreeModel
from prognos_core.stats.networks.enrichment import over_representations
from prognos_core.stats.screens import association, correlation, false_discovery_rate
from prognos_core.validation.splits import id_order

_SETS_PER_METAGENE = 10


def _with_outcome(scores: pd.DataFrame, cohort: Cohort) -> pd.DataFrame:
    target = cohort.target()
    statistic = association(scores.loc[cohort.samples].to_numpy(), target)
    p = 2 * (stats.norm if isinstance(target, Survival) else stats.t(len(target) - 2)).sf(np.abs(statistic))
    return pd.DataFrame({"association": statistic, "p": p, "fdr": false_discovery_rate(p)}, scores.columns)


def _with_variable(scores: pd.DataFrame, values: pd.Series) -> pd.DataFrame | None:
    """Spearman's rho for numbers and ordered levels, and the Kruskal-Wallis test for other categories."""
    values = values.loc[scores.index].dropna()
    if len(values) < 3 or values.nunique() < 2:
        return None
    known, numeric = scores.loc[values.index], pd.api.types.is_numeric_dtype(values)
    if numeric or values.cat.ordered:
        test = "Spearman's rho"
        statistic = correlation(known.rank().to_numpy(), (values if numeric else values.cat.codes).rank().to_numpy())
        t = statistic * np.sqrt((len(values) - 2) / np.maximum(1 - statistic**2, 1e-12))
        p = 2 * stats.t.sf(np.abs(t), len(values) - 2)
    else:
        test = "Kruskal-Wallis H"
        with np.errstate(invalid="ignore", divide="ignore"):
            statistic, p = stats.kruskal(*(group.to_numpy() for _, group in known.groupby(values, observed=True)))
    columns = {"variable": values.name, "test": test, "statistic": statistic, "p": p, "fdr": false_discovery_rate(p)}
    return pd.DataFrame({"metagene": scores.columns, **columns})


def _gene_sets(genes: pd.DataFrame, gene_sets: Mapping[str, tuple[str, ...]]) -> pd.DataFrame:
    lists = genes.groupby("metagene", sort=False)["gene"].agg(list).to_dict()
    table = over_representations(lists, genes["gene"], gene_sets).query("overlap > 1").reset_index(names="metagene")
    return table.groupby("metagene").head(_SETS_PER_METAGENE)


def metagene_tables(
    cohort: Cohort, model: TreeModel, gene_sets: Mapping[str, tuple[str, ...]]
) -> dict[str, pd.DataFrame]:
    """The tables whose names start with 'metagene', from the fit to all patients."""
    metagenes, order = model.questions.metagenes, id_order(cohort.samples)
    design = model.encode(cohort.features().take(order))
    scores = pd.DataFrame(metagenes.scores(design.genes), cohort.samples[order], metagenes.names)
    members = np.concatenate([metagenes.members(index) for index in range(len(metagenes))])
    genes = pd.DataFrame(
        {
            "metagene": scores.columns[metagenes.cluster[members]],
            "gene": model.genes_used()[members],
            "loading": metagenes.loading[members],
        }
    )
    by_metagene = genes.groupby("metagene", sort=False)["gene"]
    summary = pd.DataFrame({"genes": by_metagene.size(), "variance_explained": metagenes.explained})
    summary = summary.join(_with_outcome(scores, cohort))
    summary["top_genes"] = by_metagene.agg(lambda of: ", ".join(of[:5]))
    ties = [table for name in cohort.covariates if (table := _with_variable(scores, cohort.clinical[name])) is not None]
    return {
        "metagenes": summary.sort_values("p", kind="stable").rename_axis("metagene").reset_index(),
        "metagene_genes": genes,
        "metagene_scores": scores.rename_axis("sample").reset_index(),
        **({"metagene_clinical": pd.concat(ties)} if ties else {}),
        "metagene_gene_sets": _gene_sets(genes, gene_sets),
    }
