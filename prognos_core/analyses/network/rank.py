"""Which genes rank first once a network has had its say, and how are they linked?"""

from dataclasses import asdict
from typing import Any

import numpy as np
import pandas as pd
from pydantic import field_validator

from prognos_core.analyses.base import AnalysisSettings
from prognos_core.analyses.circularity import add_fingerprints
from prognos_core.analyses.network.neighbourhood import drawable, gene_facts, links_of, power_graph_of
from prognos_core.analyses.parts.modelling import model_for
from prognos_core.analyses.result import Numbers
from prognos_core.data.cohort import Cohort
from prognos_core.data.errors import PrognosError
from prognos_core.data.outcome import Classes, Outcome
from prognos_core.data.sources.source import Source
from prognos_core.methods.catalogue import RANKER_TITLES
from prognos_core.methods.netrank.model import DAMPINGS, USUAL_DAMPING, NetRank
from prognos_core.methods.netrank.rankers import DAMPED, Ranker
from prognos_core.readers.genes.network import NETWORKS, read_network
from prognos_core.readers.genes.signature import GENE_SETS, SIGNATURES, read_gene_sets, read_signature
from prognos_core.runtime.settings import setting
from prognos_core.stats.networks.enrichment import over_representation
from prognos_core.stats.networks.propagation import Placement
from prognos_core.stats.screens import top

COEXPRESSION = "coexpression"
GENE_TABLES = ("signature", "ranking", "neighbourhood")
_DIRECTIONS = ("high is good", "high is poor")


def genes_setting(label: str, text: str) -> Any:
    return setting(None, label, text, library=lambda: SIGNATURES, paste="MKI67\nAURKA\nBCL2")


class NetRankSettings(AnalysisSettings):
    network: Source = setting(
        "string",
        "Network",
        "string, pathwaycommons, trrust, coexpression, or a file: an edge list, SIF, GraphML, TRRUST or CollecTRI.",
        main=True,
        library=lambda: NETWORKS | {COEXPRESSION: "Co-expression in the training patients"},
    )
    damping: str = setting(
        "auto",
        "Damping",
        f"The share of a score that comes from the neighbours, from 0 to 1; or 'tuned' by inner validation. "
        f"'auto' is {USUAL_DAMPING}, or tuned if as published.",
        main=True,
        options=lambda _: ["auto", "tuned", *(f"{damping:g}" for damping in DAMPINGS)],
        labels={"auto": f"Usual ({USUAL_DAMPING}; tuned if as published)", "tuned": "Tuned by inner validation"},
    )
    n_genes: int = setting(7, "Signature size", "How many top genes make the signature.", low=1, high=200, main=True)
    most_variable: int = setting(
        3000, "Candidate genes", "Only this many of the most variable genes start with a score or can be chosen.", low=1
    )
    known_genes: Source | None = genes_setting(
        "Known genes", "Genes to draw larger in the power graph, such as those in the literature."
    )
    gene_sets: Source = setting(
        "msigdb_selection", "Gene sets", "A GMT file, to test the neighbourhood against.", library=lambda: GENE_SETS
    )
    as_published: bool = setting(
        False, "As published", "The paper's filter, correlation with time, tuned damping and unweighted SVM."
    )

    @field_validator("damping")
    @classmethod
    def _check_damping(cls, text: str) -> str:
        if text in ("auto", "tuned"):
            return text
        if not 0 <= (damping := pd.to_numeric(text, errors="coerce")) <= 1:
            raise PrognosError(f"`damping` must be a number from 0 to 1, or 'tuned'; not {text[:40]}.", "damping")
        return f"{damping:.15g}"

    def model(self, cohort: Cohort, ranker: str = "netrank") -> NetRank:
        """Unfitted, and without the calibration that a ranking does not need."""
        if not len(cohort.genes):
            raise PrognosError("Ranking needs an expression matrix. For a table of a few markers, build a panel.")
        own = self.network == COEXPRESSION
        chosen = self.model_dump(include={"most_variable", "n_genes"})
        if self.damping != "auto":
            chosen["damping"] = None if self.damping == "tuned" else float(self.damping)
        network = None if own else read_network(self.network)
        return model_for(
            cohort, self, "netrank", calibrate=False, network=network, coexpression=own, ranker=ranker, **chosen
        )


class RankSettings(NetRankSettings):
    method: Ranker = setting("netrank", "Method", "NetRank, or a rival or control.", labels=RANKER_TITLES)

    def idle(self) -> dict[str, str]:
        return {} if self.method in DAMPED else {"damping": f"ranking by {RANKER_TITLES[self.method]} has no damping"}


def _ranks(scores: np.ndarray) -> np.ndarray:
    return np.argsort(top(scores, len(scores))) + 1


def _ranking(model: NetRank, scores: np.ndarray, placement: Placement, outcome: Outcome) -> pd.DataFrame:
    down, up = (f"high in {side}" for side in outcome.sides) if isinstance(outcome, Classes) else _DIRECTIONS
    correlation = model.trace_["evidence"].correlation
    table = pd.DataFrame(
        {
            "gene": model.encoder_.genes.names,
            "score": scores,
            "rank": _ranks(scores),
            "rank_without_network": _ranks(np.abs(correlation)),
            "direction": np.select([correlation > 0, correlation < 0], [up, down], "none"),
            "association": correlation,
            "links": placement.degree,
            "rank_by_links": _ranks(placement.degree),
        }
    )
    return table.sort_values("rank")


def ranked(cohort: Cohort, settings: NetRankSettings, model: NetRank) -> Numbers:
    """Rank the genes on all patients, and describe the signature. Nothing here is validated."""
    gene_sets = read_gene_sets(settings.gene_sets)
    known = () if settings.known_genes is None else tuple(read_signature(settings.known_genes).table["gene"])
    scores = model.rank(cohort.features(), cohort.target())
    evidence = model.trace_["evidence"]
    network = evidence.network or model.network_for(evidence.design)
    placement = Placement(network, model.encoder_.genes.names)
    ranking = _ranking(model, scores, placement, cohort.target())
    signature = ranking.head(model.n_genes)
    genes = list(signature["gene"])
    shared = (network.positions(cohort.genes) >= 0).sum()
    coverage = pd.DataFrame(
        [
            ("Measured genes that are in the network", shared, len(cohort.genes)),
            ("Candidate genes that are in the network", placement.inside.sum(), len(placement.inside)),
            ("Signature genes that are in the network", (signature["links"] > 0).sum(), len(genes)),
            ("Network genes that are measured", shared, len(network.genes)),
        ],
        columns=["what", "genes", "of"],
    )
    notes = [*model.notes_, *network.notes]
    if len(drawn := drawable(network, genes)) < len(genes):
        notes.append(f"To stay readable, the neighbourhood is of the first {len(drawn)} signature genes only.")
    links = links_of(network, drawn)
    facts = gene_facts(cohort, network, drawn, links, evidence.statistic, known)
    numbers = {"ranking": ranking, "signature": signature, "neighbourhood": facts, "links": links}
    return numbers | {
        "graph": asdict(power_graph_of(numbers)),
        "coverage": coverage.assign(share=coverage["genes"] / coverage["of"]),
        "gene_sets": over_representation(facts["gene"], network.genes, gene_sets),
        "network": {"name": network.name, "genes": len(network.genes), "links": network.adjacency.nnz // 2},
        "directed": network.directed,
        "ranker": model.ranker,
        "statistic": evidence.statistic,
        "damping": model.damping_,
        "tuned": model.trace_["inner_margins"] is not None,
        "notes": notes,
    }


def compute(cohort: Cohort, settings: RankSettings) -> Numbers:
    numbers = ranked(cohort, settings, settings.model(cohort, settings.method))
    add_fingerprints(numbers, cohort.expression, *GENE_TABLES)
    return numbers
