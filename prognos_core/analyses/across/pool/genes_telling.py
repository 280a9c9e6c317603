"""The result of pooling every gene."""

from functools import partial

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from prognos_core.analyses.across.lined_up.analysis import across
from prognos_core.analyses.across.lined_up.lining_telling import listed
from prognos_core.analyses.across.pool.factor_telling import tell_hazards
from prognos_core.analyses.across.pool.genes import PoolGenesSettings, compute
from prognos_core.analyses.parts.citations import COX
from prognos_core.analyses.result import Key, Numbers, Result, Verdict
from prognos_core.data.cohorts import Cohorts
from prognos_core.data.errors import counted
from prognos_core.figures.expression.volcano import READING, volcano_figure
from prognos_core.figures.survival import pooled_forest as forest
from prognos_core.stats.intervals import Z95
from prognos_core.stats.pooling import CITATIONS, METHOD, NORMAL_METHOD

VOLCANO = "Volcano plot"


def gene_forest(numbers: Numbers, names: list[str], row: int) -> go.Figure:
    """Of the gene in this row of the table."""
    (estimate, error, weight), gene = numbers["each"][:, :, row], numbers["genes"].iloc[row]
    with np.errstate(over="ignore"):
        ends = {name: np.exp(estimate + z * error) for name, z in (("estimate", 0), ("low", -Z95), ("high", Z95))}
    each = pd.DataFrame({"label": names, **ends, "weight": weight, "pooled": False})
    total = {name: gene[name] for name in ("low", "high", "predicted_low", "predicted_high")}
    total |= {"label": f"Pooled (I² {gene['i2']:.0%})", "estimate": gene["hazard_ratio"], "pooled": True}
    return forest.pooled_forest(pd.concat([each, pd.DataFrame([total])]), f"Hazard ratio, {gene['gene']} (per SD)")


def _each_table(numbers: Numbers, names: list[str]) -> pd.DataFrame:
    columns = {"gene": numbers["genes"]["gene"]}
    for name, estimates, errors in zip(names, *numbers["each"][:2], strict=True):
        columns |= {f"{name}: log ratio": estimates, f"{name}: error": errors}
    return pd.DataFrame(columns)


@across("pool-genes", "Every gene in several cohorts", PoolGenesSettings, compute)
def pool_genes(numbers: Numbers, cohorts: Cohorts, settings: PoolGenesSettings) -> Result:
    """Which genes go with survival across cohorts? Fits a Cox model for each gene in each, and pools them.

    The table `genes` has each gene's pooled hazard ratio per SD, its I² and its false discovery rate.
    """
    table, top = numbers["genes"], numbers["genes"].iloc[0]
    found = table[table["fdr"] < settings.fdr]
    harmful, adjusted = (found["log_ratio"] > 0).sum(), any(numbers["adjusted_for"])
    sides = f": {harmful:,} with a higher risk, {len(found) - harmful:,} with a lower." if len(found) else "."
    verdict = Verdict(
        f"Over {len(cohorts)} cohorts{', after adjustment' if adjusted else ''}, {len(found):,} of {len(table):,} "
        f"genes go with the outcome at FDR < {settings.fdr:g}{sides}",
        [
            Key("The strongest gene", top["gene"], f"FDR {top['fdr']:.2g}"),
            Key("Found, with one direction in every cohort", f"{(found['agreeing'] == found['cohorts']).sum():,}"),
            Key("Patients", f"{sum(numbers['patients']):,}", f"in {len(cohorts)} cohorts"),
        ],
    )
    for cohort, names, count in zip(cohorts, numbers["adjusted_for"], numbers["patients"], strict=True):
        fewer = f", in the {count:,} patients with every value" if count < len(cohort) else ""
        if names:
            verdict.details.append(f"{cohort.name} was adjusted for {', '.join(map(cohort.label, names))}{fewer}.")
    bare = [name for name, names in zip(cohorts.names, numbers["adjusted_for"], strict=True) if not names]
    if settings.adjusted and bare:
        verdict.cautions.append(f"Not adjusted, for want of covariates: {listed(bare)}.")
    methods = [
        f"In each of {len(cohorts)} cohorts, a Cox model was fitted for each gene, per standard deviation within that "
        "cohort.",
        *verdict.details,
        f"For the {counted(len(table), 'gene')} with an estimate in at least {numbers['fewest']} cohorts, log hazard "
        f"ratios {METHOD if settings.interval == 'hartung-knapp' else NORMAL_METHOD}. False discovery rates came from "
        "the method of Benjamini and Hochberg.",
    ]
    result = Result(verdict, methods=" ".join(methods), citations=[COX, *CITATIONS])
    tell_hazards(result, cohorts)
    if numbers["untested"]:
        result.notes.append(
            f"Genes not tested, having an estimate in fewer than {numbers['fewest']} cohorts: {numbers['untested']:,}."
        )
    result.add_figure("volcano", partial(volcano_figure, table, settings.fdr), VOLCANO, READING)
    draw = partial(gene_forest, numbers, cohorts.names, 0)
    result.add_figure("forest", draw, f"The strongest gene, {top['gene']}", forest.READING, VOLCANO)
    text = (
        "Hazard ratios are per SD within each cohort; those of the top genes are exaggerated, since they were picked "
        "for being large. Agreeing counts the cohorts that point the pooled way."
    )
    shown = table.drop(columns=["log_ratio", "error", "tau2"]).rename(columns={"i2": "I²"})
    result.add_table("genes", table, "Every gene, pooled", text, shown=shown)
    result.add_table("genes_by_cohort", _each_table(numbers, cohorts.names), "Every gene in each cohort", "Per SD.")
    return result
