"""A ranking, its power graph and its gene sets, as a result or as the start of one."""

from functools import cache, partial

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from prognos_core.analyses.base import analysis
from prognos_core.analyses.network.rank import NetRankSettings, RankSettings, compute
from prognos_core.analyses.parts.modelling_telling import of_models
from prognos_core.analyses.result import Key, Numbers, Result, Verdict
from prognos_core.analyses.survival.group_comparison_telling import median_split_figure
from prognos_core.analyses.titles import distinct
from prognos_core.data.cohort import Cohort
from prognos_core.data.errors import some
from prognos_core.data.outcome import Classes
from prognos_core.figures.estimates import bars_figure, spread_figure
from prognos_core.figures.power_graph.figure import READING, power_figure
from prognos_core.figures.power_graph.graphml import plain_graphml, power_graphml
from prognos_core.figures.power_graph.scene import Sides, counts_text, power_scene
from prognos_core.figures.power_graph.svg import power_svg
from prognos_core.figures.theme import GREY, RED
from prognos_core.methods.catalogue import RANKER_TITLES, WINTER
from prognos_core.methods.netrank.rankers import DAMPED
from prognos_core.readers.genes.network import NETWORKS
from prognos_core.stats.networks.power_graph import PowerGraph

POWER_GRAPH, SIGNATURE = "Power graph", "Signature"
ROYER = "Royer L et al. (2008). Unraveling protein networks with power graph analysis. PLoS Comput Biol 4: e1000108."
_STARTS = {"cox": "Cox score", "pearson": "Pearson correlation with the outcome"}


def _network_title(numbers: Numbers) -> str:
    name = numbers["network"]["name"]
    return f"“{NETWORKS.get(name, name)}”"


def gene_split(cohort: Cohort, gene: str) -> go.Figure | None:
    """Survival above and below the gene's median, or its values by class. None if it has no values that vary."""
    if gene not in cohort.genes or cohort.expression[gene].nunique() < 2:
        return None
    values, outcome = cohort.expression[gene].to_numpy(), cohort.outcome
    if isinstance(outcome, Classes):
        by_class = {
            cohort.level(outcome.name, level): pd.Series(values[outcome.labels == level]) for level in outcome.levels
        }
        return spread_figure(pd.DataFrame(by_class), f"Expression of {gene}")
    return median_split_figure(cohort, gene, "Split at the median")


def _methods(numbers: Numbers) -> str:
    ranker = numbers["ranker"]
    ranked = f"The {len(numbers['ranking']):,} genes that passed the filter were ranked by {RANKER_TITLES[ranker]}"
    if ranker not in DAMPED:
        return f"{ranked}."
    tuned = ", chosen from 0, 0.1 ... 1 by inner 5-fold validation" if numbers["tuned"] else ""
    start = "a constant" if ranker == "network_only" else f"each gene's absolute {_STARTS[numbers['statistic']]}"
    return (
        f"{ranked} on the network {_network_title(numbers)}, starting from {start}, "
        f"with damping {numbers['damping']:g}{tuned}."
    )


def _add_power_graph(result: Result, numbers: Numbers, sides: Sides) -> None:
    graph, genes, links = PowerGraph(**numbers["graph"]), numbers["neighbourhood"], numbers["links"]
    text = f"A positive association means that high expression goes with {sides[1]}."
    result.add_table("neighbourhood", genes, "The signature and its neighbours", text)
    result.add_table("links", links, "Links that touch the signature")
    ends = [[", ".join(graph.genes[gene] for gene in graph.members[end]) for end in edge] for edge in graph.edges]
    edges = pd.DataFrame(ends, columns=["genes", "linked_to"])
    edges.insert(0, "kind", [graph.kind(*edge) for edge in graph.edges])
    edges.insert(1, "links", [len(graph.covered(*edge)) for edge in graph.edges])
    result.add_table("power_edges", edges, "Power edges", "Each gene on one side is linked to each on the other.")
    scene = cache(partial(power_scene, graph, genes, sides=sides))
    reading = f"{counts_text(graph, genes)} {READING}"
    result.add_figure("power_graph", lambda: power_figure(scene()), POWER_GRAPH, reading)
    result.files["power_graph.svg"] = lambda: power_svg(scene()).encode()
    result.files["power_graph.graphml"] = partial(power_graphml, graph, genes)
    result.files["neighbourhood.graphml"] = partial(plain_graphml, genes, links, numbers["directed"])


def add_gene_sets(result: Result, numbers: Numbers) -> None:
    """Which sets the neighbourhood holds more of than the network as a whole does."""
    if (table := numbers["gene_sets"]).empty:
        result.notes.append("No gene set has a gene in the network, so over-representation was not tested.")
        return
    names = distinct(table["gene_set"], lambda name: name.replace("_", " "))
    first_genes = [some(genes.split(", "), 4) for genes in table["genes"]]
    shown = table.assign(gene_set=table["gene_set"].map(names), genes=first_genes)
    best, section = shown.head(15).set_index("gene_set"), "Gene sets"
    strength = -np.log10(best["fdr"].clip(lower=1e-300))
    result.add_figure(
        "gene_sets",
        partial(bars_figure, strength, "−log10 FDR", np.where(best["fdr"] < 0.05, RED, GREY), ".1f"),
        "Gene sets that are over-represented in the neighbourhood",
        "Coloured bars have an FDR below 0.05. The neighbours of well-studied hubs are enriched for something "
        "whatever the outcome, so this describes the signature and is no evidence for it.",
        section,
    )
    text = f"One-sided Fisher tests against the {numbers['network']['genes']:,} genes of the network."
    text += " The table's file lists every shared gene."
    result.add_table("gene_sets", table, "Over-representation", text, section, shown)


def tell_ranking(numbers: Numbers, cohort: Cohort, settings: NetRankSettings) -> Result:
    """All but the verdict and the gene sets."""
    result = Result(Verdict(""), methods=_methods(numbers), citations=[WINTER, ROYER], notes=list(numbers["notes"]))
    if settings.known_genes is not None and not numbers["neighbourhood"]["known"].any():
        result.notes.append("None of the known genes is in the signature or next to it.")
    result.add_table("ranking", numbers["ranking"], "Gene ranking", "Every candidate gene, ranked on all patients.")
    target = cohort.target()
    low, high = (cohort.level(target.name, side) for side in target.sides)
    _add_power_graph(result, numbers, (low, high))
    text = "A gene that ranks low without the network and high by its links owes its place to being a hub."
    result.add_table("signature", numbers["signature"], "The signature", text, SIGNATURE)
    title = f"Coverage of the network {_network_title(numbers)} ({numbers['network']['links']:,} links)"
    result.add_table("coverage", numbers["coverage"], title, "", SIGNATURE)
    return result


@analysis("rank", "Gene ranking", RankSettings, compute)
def rank(numbers: Numbers, cohort: Cohort, settings: RankSettings) -> Result:
    """Rank genes by NetRank or a rival, and draw the power graph of the top ones. Nothing is validated.

    The main tables are `ranking`, `signature`, `neighbourhood` and `gene_sets`. The files are SVG and GraphML.
    """
    result = tell_ranking(numbers, cohort, settings)
    candidates = f"of {len(numbers['ranking']):,}"
    result.verdict = Verdict(
        f"{RANKER_TITLES[settings.method]} puts first: {some(numbers['signature']['gene'], 12)}.",
        [Key("Candidate genes that the network holds", f"{numbers['coverage']['share'][1]:.0%}", candidates)],
        ["This ranking used every patient, so it does not say how well the genes predict."],
    )
    add_gene_sets(result, numbers)
    return of_models(result, cohort)
