"""Ways to rank genes on training patients: NetRank, its rivals and its controls. Higher is better."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from prognos_core.data.errors import PrognosError
from prognos_core.data.network import Network
from prognos_core.data.outcome import Outcome, Survival
from prognos_core.methods.base import labelled
from prognos_core.methods.encoding import Design
from prognos_core.stats.networks.propagation import Placement
from prognos_core.stats.screens import association, correlation, mean_difference, row_ranks, sam_statistic, t_statistic
from prognos_core.validation.reuse import reusable

Ranker = Literal[
    "netrank",
    "fold_change",
    "t",
    "pearson",
    "spearman",
    "sam",
    "cox",
    "random",
    "network_only",
    "neighbours",
    "rewired",
]
Start = Literal["auto", "pearson", "cox"]

DAMPED = ("netrank", "network_only", "rewired")
NETWORKED = (*DAMPED, "neighbours")
# The relative error in scores that only serve to choose the top genes.
CHOOSING_TOLERANCE = 1e-5

_placement = reusable(Placement)


def start_statistic(target: Outcome, start: Start = "auto") -> Ranker:
    """What NetRank starts from. A correlation with time would take a censored patient for an early event."""
    if not isinstance(target, Survival):
        return "pearson"
    return ("pearson" if target.event.all() else "cox") if start == "auto" else start


def outcome_correlation(x: np.ndarray, target: Outcome, statistic: Ranker) -> np.ndarray:
    """Positive where high expression goes with a poor outcome.

    The Cox score is divided by the root of the number of events, which puts it on a correlation's scale.
    """
    if statistic == "pearson":
        return correlation(x, target.badness)
    if not isinstance(target, Survival):
        raise PrognosError("The Cox score needs survival times. For a class, rank by t or Pearson instead.")
    return association(x, target) / np.sqrt(max(target.event.sum(), 1))


@dataclass(eq=False)
class Evidence:
    """What the rankers know of one set of training patients. Whatever two of them need is computed once."""

    design: Design
    target: Outcome
    statistic: Ranker
    network: Network | None = None
    shuffled: Network | None = None
    seed: int = 0

    @cached_property
    def correlation(self) -> np.ndarray:
        return outcome_correlation(self.design.genes, self.target, self.statistic)

    @cached_property
    def _classes(self) -> tuple[np.ndarray, np.ndarray]:
        """Centred values in the matrix's own units, which fold change and SAM need, and the class."""
        known, label = labelled(self.design, self.target)
        return known.genes * self.design.encoder.genes.sd, label

    def placement(self, ranker: str = "netrank") -> Placement:
        network = self.shuffled if ranker == "rewired" else self.network
        assert network is not None
        return _placement(network, self.design.encoder.genes.names)

    def spread(self, ranker: str, dampings: Sequence[float], tolerance: float) -> np.ndarray:
        """NetRank's scores on the real or the rewired network: (dampings, genes)."""
        return self.placement(ranker).netrank(np.abs(self.correlation)[:, None], dampings, tolerance)[..., 0]

    def scores(self, ranker: str, damping: float, tolerance: float = CHOOSING_TOLERANCE) -> np.ndarray:
        x = self.design.genes
        match ranker:
            case "fold_change":
                return np.abs(mean_difference(*self._classes)[0])
            case "t":
                return np.abs(t_statistic(*self._classes))
            case "sam":
                return np.abs(sam_statistic(*self._classes))
            case self.statistic:
                return np.abs(self.correlation)
            case "pearson" | "cox":
                return np.abs(outcome_correlation(x, self.target, ranker))
            case "spearman":
                return np.abs(correlation(row_ranks(x.T).T, row_ranks(self.target.badness[None])[0]))
            case "random":
                # Seeded by the training outcomes too, so that every split draws other genes.
                return np.random.default_rng([self.seed, zlib.crc32(self.target.y.tobytes())]).random(x.shape[1:])
            case "neighbours":
                return self.placement().neighbour_mean(np.abs(self.correlation))
            case "network_only":
                # At d = 0 the constant start would rank by name; just above it, the network decides.
                return self.placement().centrality(max(damping, 0.01))
        return self.spread(ranker, [damping], tolerance)[0]
