"""NetRank (Winter 2012): rank genes with the help of a network, and feed the top few to an SVM."""

from dataclasses import dataclass
from typing import Annotated, Literal

import numpy as np
import pandas as pd
from pydantic import Field, PositiveInt

from prognos_core.data.errors import PrognosError, some
from prognos_core.data.network import Network
from prognos_core.data.outcome import Target
from prognos_core.methods.encoding import Design, GeneScaler
from prognos_core.methods.rankers import NETWORKED, Evidence, Ranker, Start, outcome_correlation, start_statistic
from prognos_core.methods.svm import RadialSVM, TopGenesSVM
from prognos_core.readers.network import read_network
from prognos_core.stats.metrics import c_index
from prognos_core.stats.propagation import coexpression, rewired
from prognos_core.stats.screens import top

USUAL_DAMPING = 0.3
DAMPINGS = tuple(step / 10 for step in range(11))
# Inner folds only pick a few top genes, for which this relative error in the scores is plenty.
TUNING_TOLERANCE = 1e-3
LEAST_COVERAGE = 0.1
PAPER_MEAN, PAPER_SD = 6.0, 0.5


def check_coverage(network: Network, genes: pd.Index) -> None:
    """Stop unless a fair share of the smaller of the two lists of genes is in the other."""
    shared = int((network.genes.get_indexer(genes) >= 0).sum())
    if shared < LEAST_COVERAGE * min(len(genes), len(network.genes)):
        raise PrognosError(
            f"Only {shared:,} of the {len(genes):,} measured genes are among the {len(network.genes):,} in the network "
            f"'{network.name}'; NetRank needs {LEAST_COVERAGE:.0%} of either. The network's ids look like "
            f"{some(network.genes[:3])}, the cohort's like {some(genes[:3])}. Add a probe map (--probe-map), "
            "choose another network, or build one from co-expression."
        )


def best_damping(quality: np.ndarray) -> int:
    """Position in `DAMPINGS` of the highest quality. Of equals, the one nearest the usual damping wins."""
    return int(np.lexsort((np.abs(np.array(DAMPINGS) - USUAL_DAMPING), -np.nan_to_num(quality).round(12)))[0])


@dataclass(kw_only=True, eq=False, repr=False)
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
    network: Network | None = None
    coexpression: bool = False
    damping: Annotated[float, Field(ge=0, le=1)] | None = USUAL_DAMPING
    tune_by: Literal["concordance", "accuracy"] = "concordance"
    ranker: Ranker = "netrank"
    start: Start = "auto"
    paper_filter: bool = False

    def given_network(self) -> Network:
        return self.network or read_network("string")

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

    def evidence(self, design: Design, target: Target) -> Evidence:
        evidence = Evidence(design, target, start_statistic(target, self.start), seed=self.random_state)
        if self.ranker in NETWORKED:
            names = design.encoder.genes.names
            evidence.network = coexpression(design.genes, names) if self.coexpression else self.given_network()
            if self.ranker == "rewired":
                evidence.shuffled = rewired(evidence.network, self.random_state)
        return evidence

    def gene_scores(self, design: Design, target: Target) -> np.ndarray:
        evidence = self.trace_["evidence"] = self.evidence(design, target)
        self.damping_ = USUAL_DAMPING if self.damping is None else self.damping
        if self.damping is None and self.ranker in ("netrank", "rewired"):
            margins = self.trace_["inner_margins"] = self.inner_margins(evidence, self.ranker)
            self.damping_ = DAMPINGS[best_damping(self.quality(margins, target))]
        return evidence.scores(self.ranker, self.damping_)

    def inner_margins(self, evidence: Evidence, ranker: str) -> np.ndarray:
        """(dampings, patients): each patient's margin from genes and an SVM chosen without them."""
        x, target = evidence.design.genes, evidence.target
        splits = self.inner_splits(target)
        starts = [outcome_correlation(x[split.train], target[split.train], evidence.statistic) for split in splits]
        scores = evidence.placement(ranker).netrank(np.abs(np.column_stack(starts)), DAMPINGS, TUNING_TOLERANCE)
        margins = np.zeros((len(DAMPINGS), len(x)))
        for fold, split in enumerate(splits):
            rows = split.train[target.labelled[split.train]]
            label = target.poor[rows]
            if label.all() or not label.any():
                continue
            # Neighbouring dampings often pick the same genes.
            fitted: dict[bytes, np.ndarray] = {}
            for index, ranking in enumerate(np.ascontiguousarray(scores[..., fold])):
                genes = np.sort(top(ranking, self.n_genes))
                if (key := genes.tobytes()) not in fitted:
                    values = x[:, genes]
                    fitted[key] = RadialSVM.fit(values[rows], label, self.weighted).margin(values[split.test])
                margins[index, split.test] = fitted[key]
        return margins

    def quality(self, margins: np.ndarray, target: Target) -> np.ndarray:
        if self.tune_by == "concordance":
            return c_index(margins, target)
        return (((margins > 0) == target.poor) & target.labelled).sum(axis=1)

    def held_out_scores(self, design: Design, target: Target) -> np.ndarray:
        if (margins := self.trace_.get("inner_margins")) is None:
            return super().held_out_scores(design, target)
        # The winning damping's margins would flatter it, so each fold takes the damping that the others choose.
        scores = np.zeros(len(design))
        for split in self.inner_splits(target):
            best = best_damping(self.quality(margins[:, split.train], target[split.train]))
            scores[split.test] = margins[best, split.test]
        return scores
