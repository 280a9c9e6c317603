"""NetRank's rivals and controls, tried on the training side of each NetRank fit in the validation loop.

They share that fit's filter and scaling, which cost more than a ranking does.
"""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from prognos_core.data.network import Network
from prognos_core.methods.base import labelled
from prognos_core.methods.encoding import GeneScaler
from prognos_core.methods.netrank.model import DAMPINGS, NetRank
from prognos_core.methods.netrank.rankers import CHOOSING_TOLERANCE
from prognos_core.methods.svm import TopGenesSVM, Trial, trial_margins
from prognos_core.stats.networks.propagation import rewired
from prognos_core.stats.screens import top
from prognos_core.validation.held_out import HeldOut

SIGNATURE_SIZES = (2, 3, 5, 7, 10, 15, 25)
HUB_SHARE = 0.05


class FixedGenes(TopGenesSVM):
    """The SVM on a given list of genes, whatever their variance. `n_genes` must be at least their number."""

    listed: tuple[str, ...] = ()

    def learn_genes(self, genes: pd.DataFrame) -> GeneScaler:
        return GeneScaler.learn(genes[list(self.listed)])


class Entry(NamedTuple):
    """A ranker with the run's own settings or, if `varied` is named, with that setting at `value`."""

    ranker: str
    varied: str = ""
    value: float = 0


@dataclass(frozen=True, eq=False)
class Round:
    """One split: each entry's margins for the test patients, and each ranker's signature."""

    margins: dict[Entry, np.ndarray]
    signatures: dict[str, tuple[str, ...]]
    damping: float


@dataclass(frozen=True, eq=False)
class Contest:
    """The loop's `inspect` hook.

    Attributes:
        shuffled: The rewired network. A co-expression network is rewired in each split instead.
        sweep: Also try other signature sizes and dampings.
    """

    rivals: tuple[str, ...]
    shuffled: Network | None = None
    sweep: bool = False

    def __call__(self, model: Any, test: pd.DataFrame) -> Round | None:
        if not isinstance(model, NetRank):
            return None
        evidence = model.trace_["evidence"]
        if "rewired" in self.rivals:
            evidence.shuffled = self.shuffled or rewired(evidence.network, model.random_state)
        scores = {rival: evidence.scores(rival, model.choose_damping(evidence, rival)[0]) for rival in self.rivals}
        scores["netrank"] = model.trace_["scores"]
        chosen = {Entry(ranker): top(each, model.n_genes) for ranker, each in scores.items()}
        for ranker, each in scores.items() if self.sweep else ():
            best = top(each, max(SIGNATURE_SIZES))
            chosen |= {Entry(ranker, "genes", size): best[:size] for size in SIGNATURE_SIZES if size <= len(best)}
            if ranker in ("netrank", "rewired"):
                spread = zip(DAMPINGS, evidence.spread(ranker, DAMPINGS, CHOOSING_TOLERANCE), strict=True)
                chosen |= {Entry(ranker, "damping", damping): top(row, model.n_genes) for damping, row in spread}
        (known, label), tested = labelled(evidence.design, evidence.target), model.encode(test).genes
        sets = {entry: tuple(sorted(genes.tolist())) for entry, genes in chosen.items()}
        trials = {genes: Trial(known.genes[:, genes], label, tested[:, genes]) for genes in sets.values()}
        margins = dict(zip(trials, trial_margins(list(trials.values()), model.weighted), strict=True))
        degree = evidence.placement().degree
        chosen[Entry("hubs")] = np.flatnonzero(degree >= max(np.quantile(degree, 1 - HUB_SHARE), np.median(degree) + 1))
        names = model.encoder_.genes.names.to_numpy()
        return Round(
            {entry: margins[genes] for entry, genes in sets.items()},
            {entry.ranker: tuple(names[genes]) for entry, genes in chosen.items() if not entry.varied},
            model.damping_,
        )


def entries_held_out(held_out: HeldOut, entries: list[Entry]) -> HeldOut:
    """The contest's margins in the form of the loop's own results, with one model for each entry."""
    parts = []
    for part in held_out.parts:
        played = held_out.details["netrank"].get(part.name)
        absent = np.full(len(part.rows), np.nan)
        risk = np.array([played.margins.get(entry, absent) if played else absent for entry in entries])
        call = np.heaviside(risk, 0.0)
        unknown = np.full_like(risk, np.nan)
        parts.append(replace(part, values=np.array([risk, unknown, call, call, unknown])))
    return replace(held_out, models=[" ".join(map(str, e)) if e.varied else e.ranker for e in entries], parts=parts)


def with_rivals(held_out: HeldOut, rivals: tuple[str, ...]) -> HeldOut:
    """NetRank, then its rivals, then the loop's other models."""
    if not rivals:
        return held_out
    theirs = entries_held_out(held_out, [Entry(rival) for rival in rivals])
    parts = [
        replace(part, values=np.concatenate([part.values[:, :1], more.values, part.values[:, 1:]], axis=1))
        for part, more in zip(held_out.parts, theirs.parts, strict=True)
    ]
    return replace(held_out, models=[held_out.models[0], *rivals, *held_out.models[1:]], parts=parts)
