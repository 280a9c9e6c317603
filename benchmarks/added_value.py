"""By simulation: the size and power of the test of added value, and the coverage of its ratios."""

import argparse
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import numpy as np
import pandas as pd
from scipy.stats import zscore

from benchmarks.timing import external_cohort, markdown
from prognos_core.data.outcome import Classes, Outcome, Survival
from prognos_core.runtime.workers import computing
from prognos_core.stats.added_effect import gene_weights, largest_gene_ratio, score_ratio
from prognos_core.stats.added_value import BeyondClinic
from prognos_core.stats.regression.solver import regress
from prognos_core.validation.splits import k_fold

GENES, MODULE = 300, 40


@cache
def _real_genes(count: int) -> np.ndarray:
    genes = external_cohort("breast_nki295").expression
    genes = genes[genes.std().nlargest(count).index]
    return zscore(genes.fillna(genes.mean()).to_numpy())


@dataclass(frozen=True)
class Setting:
    """Five clinical variables, of which three matter. About a third of the patients have the event.

    Attributes:
        mirror: Whether a fifth of the genes follow the strongest clinical variable, and another fifth the next.
        skewed: Whether the strongest is recorded as a size is, so that the risk and the genes follow its log.
        gaps: The share that is missing from each of the three that matter.
        signal: What carries the effect: a factor that a `module` of 40 genes follows, or that `many` follow weakly;
            `one` gene; or the mean of a gene and its 39 nearest `neighbours`.
        real: Whether the genes are those of NKI's patients, and not independent noise.
        follow_up: A multiple of the usual follow-up. At 5, about three quarters have the event.
    """

    patients: int
    survival: bool = True
    mirror: bool = False
    gaps: float = 0.0
    ratio: float = 1.0
    signal: str = "module"
    real: bool = False
    genes: int = GENES
    follow_up: float = 1.0
    skewed: bool = False

    def draw(self, seed: int) -> tuple[np.ndarray, np.ndarray, Outcome]:
        rng, count = np.random.default_rng(seed), self.patients
        if self.real:
            pool = _real_genes(self.genes)
            genes = pool[rng.choice(len(pool), count, replace=count > len(pool))][:, rng.permutation(self.genes)]
        else:
            genes = rng.standard_normal((count, self.genes), np.float32)
        clinical = rng.normal(size=(count, 5))
        clinical[:, [1, 4]] = clinical[:, [1, 4]] > 0.5
        factor, fifth = rng.normal(size=count), self.genes // 5
        if self.mirror:
            genes[:, -fifth:] += clinical[:, [0]]
            genes[:, -2 * fifth : -fifth] += 2 * clinical[:, [1]]
        if self.signal == "one":
            factor = genes[:, 0]
        elif self.signal == "neighbours":
            factor = zscore(genes[:, np.argsort(-genes[:, 0] @ genes)[:MODULE]].mean(axis=1))
        elif self.signal == "many":
            genes[:, : 2 * fifth] += 0.3 * factor[:, None] * rng.choice([-1, 1], 2 * fifth)
        else:
            genes[:, :MODULE] += factor[:, None]
        risk = clinical[:, :3] @ [0.8, 0.8, 0.3] + np.log(self.ratio) * factor
        time, censoring = rng.exponential(np.exp(-risk)), self.follow_up * rng.uniform(0.1, 0.45, count)
        target = (
            Survival(np.minimum(time, censoring), time <= censoring)
            if self.survival
            else Classes.binary(risk - 1.1 > rng.logistic(size=count))
        )
        if self.skewed:
            clinical[:, 0] = np.exp(clinical[:, 0])
        clinical[:, :3][rng.random((count, 3)) < self.gaps] = np.nan
        return zscore(genes), clinical, target

    def rejected(self, cohorts: int, first_seed: int = 0, flips: int = 199) -> float:
        seeds = range(first_seed, first_seed + cohorts)
        tests = (BeyondClinic.of(*self.draw(seed)).p_values(flips, seed) for seed in seeds)
        return float(np.mean([p["combined"] <= 0.05 for p in tests]))

    def covered(self, seed: int, new: int = 3000) -> tuple[bool, bool, bool]:
        """Whether the score's interval holds its ratio in new patients, whether it lies above 1, and whether the
        limit for one gene holds the simulated ratio."""
        genes, clinical, target = Setting(**vars(self) | {"patients": self.patients + new}).draw(seed)
        old, rest = np.split(np.arange(len(genes)), [self.patients])
        beyond, later = (BeyondClinic.of(genes[rows], clinical[rows], target[rows]) for rows in (old, rest))
        _, low, high = score_ratio(beyond, [split.test for split in k_fold(beyond.target, 10, seed=seed)], seed)
        score = later.genes @ gene_weights(beyond.residuals @ beyond.genes, beyond.weights @ beyond.genes**2)
        truth = np.exp(regress(np.column_stack([later.clinical, zscore(score)]), later.target).coefficients[-1])
        return low <= truth <= high, low > 1, self.ratio <= largest_gene_ratio(beyond)


def size(cohorts: int, first_seed: int) -> pd.DataFrame:
    kinds: dict[str, dict] = {
        "2,000 unrelated genes": {"genes": 2000},
        "Genes mirror the clinic": {"mirror": True},
        "Mirror, 20% gaps": {"mirror": True, "gaps": 0.2},
        "Mirror, gaps, skewed": {"mirror": True, "gaps": 0.2, "skewed": True},
    }
    rows = [
        (
            patients,
            "survival" if survival else "class",
            *(Setting(patients, survival, **kind).rejected(cohorts, first_seed) for kind in kinds.values()),
            Setting(min(patients, 280), survival, True, 0.2, real=True).rejected(cohorts, first_seed),
        )
        for patients in (60, 300)
        for survival in (True, False)
    ]
    return pd.DataFrame(rows, columns=["Patients", "Outcome", *kinds, "Real genes, mirror, gaps"])


def many_events(cohorts: int, first_seed: int) -> pd.DataFrame:
    """The residuals are then at their most skewed."""
    rows = [(count, Setting(count, mirror=True, follow_up=5).rejected(cohorts, first_seed)) for count in (60, 120, 300)]
    return pd.DataFrame(rows, columns=["Patients", "Size with long follow-up"])


def power(cohorts: int, first_seed: int, ratio: float) -> pd.DataFrame:
    kinds: dict[str, dict] = {
        "A real module of 40 genes": {"signal": "neighbours"},
        "A factor added to 40 genes": {},
        "The same, with mirror and 20% gaps": {"mirror": True, "gaps": 0.2},
        "A factor added weakly to 1,200 genes": {"signal": "many"},
        "One gene": {"signal": "one"},
    }
    settings = (Setting(280, ratio=ratio, real=True, genes=3000, **kind) for kind in kinds.values())
    found = [each.rejected(cohorts // 5, first_seed) for each in settings]
    return pd.DataFrame({"Signal": list(kinds), "Found": found})


def coverage(cohorts: int, first_seed: int) -> pd.DataFrame:
    settings = [
        Setting(patients, survival, True, ratio=ratio, signal=signal)
        for patients, survival in ((60, True), (60, False), (280, True))
        for ratio, signal in ((1.0, "module"), (1.4, "module"), (1.7, "one"))
    ]
    seeds = range(first_seed, first_seed + cohorts // 5)
    rows = [
        (
            each.patients,
            "survival" if each.survival else "class",
            f"{each.signal}, {each.ratio}",
            *np.mean([each.covered(seed, 1500) for seed in seeds], axis=0),
        )
        for each in settings
    ]
    return pd.DataFrame(rows, columns=["Patients", "Outcome", "Signal", "Covered", "Above 1", "Limit holds"])


if __name__ == "__main__":
    parts: dict[str, Callable[[int, int], pd.DataFrame]] = {
        "size": size,
        "many-events": many_events,
        "power": lambda cohorts, first_seed: power(cohorts, first_seed, arguments.ratio),
        "coverage": coverage,
    }
    parser = argparse.ArgumentParser(prog="python -m benchmarks.added_value", description=__doc__)
    parser.add_argument("--parts", nargs="+", choices=parts, default=list(parts))
    parser.add_argument("--cohorts", type=int, default=1000, help="per null setting; the others take a fifth")
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--ratio", type=float, default=1.7, help="the adjusted hazard ratio per SD, for power")
    arguments = parser.parse_args()
    with computing():
        for part in arguments.parts:
            print(markdown(parts[part](arguments.cohorts, arguments.first_seed), ".1%"), end="\n\n", flush=True)
