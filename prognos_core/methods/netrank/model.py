"""NetRank (Winter 2012): rank genes with the help of a network, and feed the top few to an SVM."""

from dataclasses import field
from typing import Annotated

import numpy as np
import pandas as pd
from pydantic import Field, PositiveInt

from prognos_core.data.errors import PrognosError, some
from prognos_core.data.network import Network, bundled_network
from prognos_core.data.outcome import Outcome
from prognos_core.methods.base import labelled
from prognos_core.methods.encoding import Design, GeneScaler
from prognos_core.methods.netrank.rankers import (
    CHOOSING_TOLERANCE,
    DAMPED,
    NETWORKED,
    Evidence,
    Ranker,
    Start,
    outcome_correlation,
    start_statistic,
)
from prognos_core.methods.svm import Criterion, TopGenesSVM, inner_margins, margin_quality
from prognos_core.stats.networks.propagation import EXACT, coexpression, rewired
from prognos_core.stats.screens import top

USUAL_DAMPING = 0.3
DAMPINGS = tuple(step / 10 for step in range(11))
# Inner folds only pick a few top genes, for which this relative error in the scores is plenty.
TUNING_TOLERANCE = 1e-3
LEAST_COVERAGE = 0.1
PAPER_MEAN, PAPER_SD = 6.0, 0.5


def check_coverage(network: Network, genes: pd.Index) -> None:
    """Stop unless a fair share of the smaller of the two lists of genes is in the other."""
    shared = int((network.positions(genes) >= 0).sum())
    if shared < LEAST_COVERAGE * min(len(genes), len(network.genes)):
        raise PrognosError(
            f"Only {shared:,} of the {len(genes):,} measured genes are among the {len(network.genes):,} in the network "
            f"'{network.name}'; NetRank needs {LEAST_COVERAGE:.0%} of either. The network's ids look like "
            f"{some(network.genes[:3])}, the cohort's like {some(genes[:3])}. Add a probe map (`probe_map`), "
            "choose another network, or build one from co-expression."
        )


class NetRank(TopGenesSVM):
    """The SVM on the genes that NetRank, or one of its rivals, ranks first.

    Args:
        network: None is the bundled STRING network.
        coexpression: Build the network from the training patients instead.
        damping: How much of a score comes from the neighbours. None chooses from 0, 0.1 ... 1 in inner folds.
        tune_by: What those folds judge.
        start: What is spread. "auto" is the Cox score if anyone is censored, else Pearson's correlation.
        paper_filter: Keep genes of mean >= 6 and SD >= 0.5 instead of the most variable.
    """

    n_genes: PositiveInt = 7
    network: Network | None = field(default=None, metadata={"stored": False})
    coexpression: bool = False
    damping: Annotated[float, Field(ge=0, le=1)] | None = USUAL_DAMPING
    tune_by: Criterion = "concordance"
    ranker: Ranker = "netrank"
    start: Start = "auto"
    paper_filter: bool = False

    def idle_parameters(self) -> dict[str, str]:
        idle = {} if self.damping is None else {"tune_by": "the damping is fixed"}
        if self.ranker not in DAMPED:
            idle |= dict.fromkeys(("damping", "tune_by"), f"the ranker {self.ranker} has no damping")
        if self.ranker not in NETWORKED:
            idle |= dict.fromkeys(("network", "coexpression", "start"), f"the ranker {self.ranker} uses no network")
        elif self.coexpression:
            idle["network"] = "the network is built from co-expression"
        return idle

    def given_network(self) -> Network:
        return self.network or bundled_network("string")

    def network_for(self, design: Design) -> Network:
        return coexpression(design.genes, design.encoder.genes.names) if self.coexpression else self.given_network()

    def learn_genes(self, genes: pd.DataFrame) -> GeneScaler:
        if self.ranker in NETWORKED and not self.coexpression:
            check_coverage(self.given_network(), genes.columns)
        if self.paper_filter:
            every = GeneScaler.learn(genes)
            passing = np.flatnonzero((every.mean >= PAPER_MEAN) & (every.sd >= PAPER_SD))
            if len(passing) >= self.n_genes:
                return every.take(passing)
            self.notes_ += (
                f"The paper's filter (mean at least {PAPER_MEAN:g}, SD at least {PAPER_SD:g}) is for log2 intensities "
                f"and leaves {len(passing)} genes here, so the most variable genes were kept instead.",
            )
        return super().learn_genes(genes)

    def evidence(self, design: Design, target: Outcome) -> Evidence:
        evidence = Evidence(design, target, start_statistic(target, self.start), seed=self.random_state)
        if self.ranker in NETWORKED:
            evidence.network = self.network_for(design)
            if self.ranker == "rewired":
                evidence.shuffled = rewired(evidence.network, self.random_state)
        return evidence

    def gene_scores(self, design: Design, target: Outcome, tolerance: float = CHOOSING_TOLERANCE) -> np.ndarray:
        evidence = self.trace_["evidence"] = self.evidence(design, target)
        self.damping_, self.trace_["inner_margins"] = self.choose_damping(evidence, self.ranker)
        return evidence.scores(self.ranker, self.damping_, tolerance)

    def rank(self, X: pd.DataFrame, y: Outcome) -> np.ndarray:
        """The genes' scores as `fit` finds them, without its SVM, whose time grows with the square of the patients."""
        design, target = self.learn_design(X, y)
        labelled(design, target)  # refuses too few of one outcome
        return self.gene_scores(design, target, EXACT)

    def choose_damping(self, evidence: Evidence, ranker: str) -> tuple[float, np.ndarray | None]:
        """The damping and, if it was tuned, the inner folds' margins: (dampings, patients)."""
        if self.damping is not None or ranker not in ("netrank", "rewired"):
            return USUAL_DAMPING if self.damping is None else self.damping, None
        x, target = evidence.design.genes, evidence.target
        splits = self.inner_splits(target)
        starts = [outcome_correlation(x[split.train], target[split.train], evidence.statistic) for split in splits]
        scores = evidence.placement(ranker).netrank(np.abs(np.column_stack(starts)), DAMPINGS, TUNING_TOLERANCE)
        genes = [[np.sort(top(ranking, self.n_genes)) for ranking in fold] for fold in scores.transpose(2, 0, 1).copy()]
        margins = inner_margins(x, target, splits, genes, self.weighted)
        return DAMPINGS[self._best(margins, target)], margins

    def _best(self, margins: np.ndarray, target: Outcome) -> int:
        """Of equally good dampings, the one nearest the usual wins."""
        unusual = np.abs(np.array(DAMPINGS) - USUAL_DAMPING).round(6)
        return int(np.lexsort((unusual, -margin_quality(margins, target, self.tune_by)))[0])

    def held_out_scores(self, design: Design, target: Outcome) -> np.ndarray:
        if (margins := self.trace_.get("inner_margins")) is None:
            return super().held_out_scores(design, target)
        # The winning damping's margins would flatter it, so each fold takes the damping that the others choose.
        scores = np.zeros(len(design))
        for split in self.inner_splits(target):
            best = self._best(margins[:, split.train], target[split.train])
            scores[split.test] = margins[best, split.test]
        return scores
